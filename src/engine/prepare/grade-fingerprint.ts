import { hashTree } from '../../base/files/tree.ts'
import { hashData } from '../../base/hash.ts'
import { TESTS_PART } from '../../data/grade-fingerprint.ts'
import type { Expectation } from '../../parts/grader/expectation.ts'
import type { Grader } from '../../parts/grader/grader.ts'
import type { SandboxProvider } from '../../parts/sandbox/sandbox.ts'
import { hashWorkspace } from '../../parts/task/repository.ts'
import type { Grading, Task } from '../../parts/task/task.ts'

// None of these covers a path, a time, a key, `n` or the name of an arm.

/** Raise it when a grader could give another result for the same files. */
const GRADER_REVISION = 3

/**
 * What judges the result. A new one means only regrading. Its first 16 digits, which are all that
 * a baseline holds, cover the tests alone, so that a correction of ours voids no baseline.
 */
export function gradeFingerprint(
  grading: Grading,
  grader: Grader,
  { tests, canary }: Expectation,
): string {
  // Which of a repository's tests count can differ by machine, or by the luck of a flaky one.
  const named = grading.project ? undefined : tests
  // The formula of the first release, with its revision.
  const ofTests = hashData({
    ...gradingIdentity(grading),
    revision: 1,
    tests: named,
    canary,
    resolved: grader.identity,
  })
  const whole = hashData([ofTests, GRADER_REVISION, tests, grader.configuration])
  return ofTests.slice(0, TESTS_PART) + whole.slice(TESTS_PART)
}

/** What the check of a task rests on. */
export function calibrationFingerprint(
  task: Task,
  grading: Grading,
  sandboxes: SandboxProvider,
): string {
  return hashData({
    ...gradingIdentity(grading),
    starter: hashWorkspace(task, task.starter),
    git: task.madeRepository,
    solution: task.solution && hashTree(task.solution),
    sandbox: sandboxes.identity,
    asOne: grading.asOne,
  })
}

function gradingIdentity({ grader, hidden, timeoutMs }: Grading) {
  return { revision: GRADER_REVISION, grader, hidden: hashTree(hidden), timeoutMs }
}
