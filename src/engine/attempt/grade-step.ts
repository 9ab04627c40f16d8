import { grade, ungradable } from '../../parts/grader/grade.ts'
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
    const { tests, expectation } = grading
    const solution = solutionOf(work)
    if (!solution)
      return ungradable(expectation, 'The agent left no workspace that could be tested.')
    if (!work.older || solution.snapshot) return grade(tests, expectation, solution, signal)
    const older = { trialId: trial.id, task: trial.cell.task, workspace: solution.workspace }
    return gradeOlderWork(older, grading, { db, signal })
  })
}
