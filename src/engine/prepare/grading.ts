import { explained } from '../../base/errors.ts'
import { calibrate, confirmReference } from '../../parts/grader/calibrate.ts'
import type { Expectation } from '../../parts/grader/expectation.ts'
import type { HiddenTests } from '../../parts/grader/grade.ts'
import { hiddenTestsOf } from '../../parts/grader/hidden-tests.ts'
import type { SandboxProvider } from '../../parts/sandbox/sandbox.ts'
import type { Grading, Task } from '../../parts/task/task.ts'
import { dropCalibration, remembered } from '../../store/calibrations.ts'
import type { Database } from '../../store/tables.ts'
import { calibrationFingerprint, gradeFingerprint } from './grade-fingerprint.ts'

export interface PreparedGrading {
  tests: HiddenTests
  expectation: Expectation
  fingerprint: string
  /**
   * Call before anything is graded. A stored check of the task may be out of date, and a package
   * that has gone since then would be scored as the agent's failure.
   */
  confirm(): Promise<void>
}

export interface GradingContext {
  db: Database
  signal: AbortSignal
  onWork(doing: string): void
}

/** Checks a task's grading, unless the store has the result of that check. */
export function prepareGrading(
  task: Task,
  grading: Grading,
  sandboxes: SandboxProvider,
  { db, signal, onWork }: GradingContext,
): Promise<PreparedGrading> {
  const context = `Task ${task.name} can't be used: `
  const key = calibrationFingerprint(task, grading, sandboxes)

  async function check<T>(tests: HiddenTests, work: () => Promise<T>): Promise<T> {
    onWork(`checking ${task.name} against its reference solution`)
    await tests.grader.check(sandboxes)
    return work()
  }

  return explained(context, async () => {
    const tests = await hiddenTestsOf(task, grading, sandboxes)
    let confirmed: Promise<void> | undefined
    const expectation = await remembered(db, key, () => {
      confirmed = Promise.resolve()
      return check(tests, () => calibrate(task, tests, signal))
    })

    function confirm(): Promise<void> {
      confirmed ??= check(tests, () => confirmReference(task, tests, expectation, signal)).catch(
        async (error) => {
          confirmed = undefined
          if (!signal.aborted) await dropCalibration(db, key)
          throw error
        },
      )
      return confirmed
    }
    const fingerprint = gradeFingerprint(grading, tests.grader, expectation)
    return { tests, expectation, fingerprint, confirm: () => explained(context, confirm) }
  })
}
