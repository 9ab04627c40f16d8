import { tmpdir } from 'node:os'
import { isNearlyFull } from '../base/files/room.ts'
import { countPassed } from '../parts/grader/grade.ts'
import type { Outcome } from '../store/attempts.ts'
import type { AgentWork } from '../store/work.ts'
import { NOTHING_JUDGED, storedJudgements, storedWork } from '../store/work.ts'
import type { AgentSession } from './attempt/agent-step.ts'
import { openSession, runAgent } from './attempt/agent-step.ts'
import type { Attempt } from './attempt/attempt.ts'
import { prepareBrief } from './attempt/brief-step.ts'
import { collectWork } from './attempt/collect-step.ts'
import { DiskWatch } from './attempt/disk-watch.ts'
import { gradeWork } from './attempt/grade-step.ts'
import { Rescue } from './attempt/rescue.ts'
import { prepareScoring } from './attempt/score-step.ts'
import type { Brief } from './prepare/briefing.ts'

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
    const rescue = await Rescue.of(attempt)
    if (attempt.needsAgent) {
      const brief = await prepareBrief(attempt)
      const rescued = await rescue.find()
      let outcome: Outcome
      if (rescued) {
        const { source, end, attemptId } = rescued
        outcome = await collectWork(attempt, source, brief.workspace, end)
        await log.saveOutcome(outcome, isLast(), { ...end, attemptId })
        rescue.drop()
      } else {
        const session = await openSession(attempt, brief)
        try {
          outcome = await runAndCollect(attempt, session, brief, rescue)
          await log.saveOutcome(outcome, isLast())
          rescue.drop()
        } finally {
          // Grading needs neither of these, so they go on beside it.
          const closed = rescue.finish().then(session.close)
          cleanUp = Promise.allSettled([attempt.context.store.sync?.(), closed])
        }
      }
      result.ending = { termination: outcome.termination, agentMs: outcome.agentMs }
      result.rescued = Boolean(rescued)
      work = outcome
    } else {
      rescue.drop()
      await attempt.enter('metrics_collecting')
      work = await storedWork(db, trial.id)
    }

    // The agent's own sandbox may be what takes up the room.
    if (cleanUp && isNearlyFull(tmpdir())) await cleanUp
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
      result.judgeUsd = (result.judgeUsd ?? 0) + (score.verdict?.costUsd ?? 0)
      await log.saveScore(fingerprint, { [scorer.name]: score }, isLast())
    }
  } finally {
    // The next trial's agent must not share the machine with this one's clean-up.
    await cleanUp
  }
}

async function runAndCollect(
  attempt: Attempt,
  session: AgentSession,
  brief: Brief,
  rescue: Rescue,
) {
  const { sandbox } = session
  const disk = new DiskWatch(sandbox.hostFolder)
  try {
    const end = await runAgent(attempt, session, brief, (early) => rescue.keep(sandbox, early))
    // An agent that met a full disk must not be blamed for it by a later run either.
    if (disk.filled) rescue.drop()
    else rescue.keep(sandbox, end)
    const outcome = await collectWork(attempt, sandbox, brief.workspace, end)
    if (!disk.filled) return outcome
    await attempt.blaming('sandbox_error', () => disk.requireOwnDoing())
    return { ...outcome, disturbances: [...end.disturbances, 'disk_full' as const] }
  } catch (error) {
    rescue.drop()
    throw error
  } finally {
    disk.stop()
  }
}
