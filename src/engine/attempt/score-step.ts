import { filesOf } from '../../base/files/view.ts'
import { knownActions } from '../../data/actions.ts'
import type { TestResult } from '../../data/record.ts'
import type { PreparedScorer, ScoredTrial, StoredScore } from '../../parts/scorer/scorer.ts'
import type { AgentWork } from '../../store/work.ts'
import { storedExchange } from '../../store/work.ts'
import { briefFor } from '../prepare/briefing.ts'
import type { Attempt } from './attempt.ts'
import { scoreContext } from './score-context.ts'

/** Has one scorer judge what an agent left. */
export function scoreWork(
  attempt: Attempt,
  scorer: PreparedScorer,
  work: AgentWork,
  testResults: TestResult[],
): Promise<StoredScore> {
  const {
    db,
    signal,
    trial: { id, number, arm, cell },
  } = attempt
  return attempt.blaming('grader_error', async () => {
    const { toolCalls, ...exchange } = await storedExchange(db, id)
    const given = await briefFor(arm, cell, { prompt: exchange.prompt, number })
    const trial: ScoredTrial = {
      ...exchange,
      actions: knownActions(exchange.transcript, toolCalls),
      before: filesOf(given.workspace),
      after: filesOf(work.workspace ?? new Map()),
      reply: work.reply,
      claim: work.claim,
      testResults,
    }
    return arm.redactor.data(await scorer.score(trial, scoreContext(cell, work, signal)))
  })
}
