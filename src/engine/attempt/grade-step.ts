import { tmpdir } from 'node:os'
import { pausedMs } from '../../base/awake.ts'
import { isNearlyFull } from '../../base/files/room.ts'
import { listNames } from '../../base/words.ts'
import type { Grade } from '../../parts/grader/grade.ts'
import { failedIn, grade, ungradable } from '../../parts/grader/grade.ts'
import { withReference } from '../../parts/grader/reference.ts'
import type { Solution } from '../../parts/sandbox/sandbox.ts'
import type { Task } from '../../parts/task/task.ts'
import type { GradeCaveat } from '../../store/tables.ts'
import type { AgentWork } from '../../store/work.ts'
import type { PreparedGrading } from '../prepare/grading.ts'
import type { Attempt } from './attempt.ts'
import { gradeOlderWork } from './older-work.ts'
import { solutionOf } from './run-on.ts'

/** Runs the hidden tests on what an agent left. */
export function gradeWork(attempt: Attempt, grading: PreparedGrading, work: AgentWork) {
  const { trial, db, signal } = attempt
  return attempt.blaming('grader_error', async () => {
    await grading.confirm()
    const { expectation } = grading
    const solution = solutionOf(work)
    if (!solution)
      return ungradable(expectation, 'The agent left no workspace that could be tested.')
    if (!work.older || solution.snapshot)
      return gradeFairly(trial.cell.task, grading, solution, signal)
    const older = { trialId: trial.id, task: trial.cell.task, workspace: solution.workspace }
    return gradeOlderWork(older, grading, { db, signal })
  })
}

/**
 * Tests that were killed, paused or starved look like those that a solution wrecked. So they run
 * again, after the reference solution has shown that this machine can finish them now.
 */
async function gradeFairly(
  task: Task,
  { tests, expectation }: PreparedGrading,
  solution: Solution,
  signal: AbortSignal,
): Promise<Grade & { caveat?: GradeCaveat }> {
  const gradeOne = (one: Solution) => grade(tests, expectation, one, signal)
  const pausedBefore = pausedMs()
  const first = await gradeOne(solution)
  if (first.passed) return first
  const troubled = pausedMs() > pausedBefore || isNearlyFull(tmpdir())
  if (!first.cutShort && !troubled) return first
  // A task that is a whole container may have no solution.
  const control = task.solution && (await withReference(task, tests, signal, gradeOne))
  if (control && !control.passed) {
    const why = control.problem ?? `It fails ${listNames(failedIn(control.results))}.`
    throw new Error(
      `The hidden tests were cut short, and the reference solution does not pass them now either. ${why} Is this machine short of CPU, memory or disk?`,
    )
  }
  const second = await gradeOne(solution)
  return second.passed ? { ...second, caveat: 'second' } : second
}
