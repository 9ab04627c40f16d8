import { countPassed } from '../parts/grader/grade.ts'
import type { AgentWork } from '../store/work.ts'
import { NOTHING_JUDGED, storedJudgements, storedWork } from '../store/work.ts'
import { openSession, runAgent } from './attempt/agent-step.ts'
import type { Attempt } from './attempt/attempt.ts'
import { prepareBrief } from './attempt/brief-step.ts'
import { collectWork } from './attempt/collect-step.ts'
import { gradeWork } from './attempt/grade-step.ts'
import { prepareScoring } from './attempt/score-step.ts'

// One trial, from top to bottom: prepare, run the agent, collect, grade and score.
// Each result is stored as soon as it exists, so a later attempt does only what is missing.

export async function runTrial(attempt: Attempt): Promise<void> {
  const { db, log, result, trial } = attempt
  const { grading } = trial.cell
  const stored = attempt.needsAgent
    ? NOTHING_JUDGED
    : await storedJudgements(db, trial.id, grading?.fingerprint)
  const needsGrade = grading && !stored.testResults
  const scorers = [...trial.cell.scorers].filter(
    ([fingerprint]) => !stored.scoredBy.includes(fingerprint),
  )
  // The last write ends the attempt in the same commit, so that no kill can come between the two.
  let writesLeft = Number(attempt.needsAgent) + Number(Boolean(needsGrade)) + scorers.length
  const isLast = () => --writesLeft === 0
  if (writesLeft === 0) return log.end()

  let cleanUp: Promise<unknown> | undefined
  try {
    let work: AgentWork
    if (attempt.needsAgent) {
      const brief = await prepareBrief(attempt)
      const session = await openSession(attempt, brief)
      try {
        const ending = await runAgent(attempt, session, brief)
        const outcome = await collectWork(attempt, session.sandbox, brief.workspace, ending)
        // Until the outcome is stored a kill loses the trial, so this comes before the clean-up.
        await log.saveOutcome(outcome, isLast())
        result.ending = { termination: outcome.termination, agentMs: outcome.agentMs }
        work = outcome
      } finally {
        // Grading needs neither of these, so they go on beside it.
        cleanUp = Promise.allSettled([attempt.context.store.sync?.(), session.close()])
      }
    } else {
      await attempt.enter('metrics_collecting')
      work = await storedWork(db, trial.id)
    }

    let { testResults = [] } = stored
    if (needsGrade) {
      const grade = await gradeWork(attempt, grading, work)
      await log.saveGrade(grading.fingerprint, grade, isLast())
      testResults = grade.results
      result.tests = countPassed(testResults)
    }

    if (scorers.length === 0) return
    const scoreWith = await prepareScoring(attempt, work, testResults)
    for (const [fingerprint, scorer] of scorers) {
      const score = await scoreWith(scorer)
      await log.saveScore(fingerprint, { [scorer.name]: score }, isLast())
    }
  } finally {
    // The next trial's agent must not share the machine with this one's clean-up.
    await cleanUp
  }
}
