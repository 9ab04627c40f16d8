import { filesOf } from '../../base/files/view.ts'
import { knownActions } from '../../data/actions.ts'
import type { TestResult } from '../../data/record.ts'
import type { PreparedScorer, ScoredTrial, StoredScore } from '../../parts/scorer/scorer.ts'
import type { AgentWork } from '../../store/work.ts'
import { storedExchange } from '../../store/work.ts'
import { briefFor } from '../prepare/briefing.ts'
import type { Attempt } from './attempt.ts'
import { scoreContext } from './score-context.ts'

/** Reads a trial once, and gives the function that has one scorer judge it. */
export async function prepareScoring(attempt: Attempt, work: AgentWork, testResults: TestResult[]) {
  const { id, number, arm, cell } = attempt.trial
  const { record, given } = await attempt.blaming('grader_error', async () => {
    const { toolCalls, ...exchange } = await storedExchange(attempt.db, id)
    const actions = knownActions(exchange.transcript, toolCalls)
    return {
      record: { ...exchange, actions, reply: work.reply, claim: work.claim, testResults },
      given: await briefFor(arm, cell, { prompt: exchange.prompt, number }),
    }
  })
  const context = scoreContext(cell, work, attempt.signal)
  return (scorer: PreparedScorer): Promise<StoredScore> =>
    attempt.blaming('grader_error', async () => {
      // Each scorer gets a copy, so that its score can't depend on what another did to the lists.
      const trial: ScoredTrial = {
        ...structuredClone(record),
        before: filesOf(given.workspace),
        after: filesOf(work.workspace ?? new Map()),
      }
      return arm.redactor.data(await scorer.score(trial, context))
    })
}
