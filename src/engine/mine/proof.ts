import { SetupError } from '../../base/errors.ts'
import type { Tree } from '../../base/files/tree.ts'
import { overlay } from '../../base/files/tree.ts'
import { listNames } from '../../base/words.ts'
import type { SkippedCommit, SkipReason } from '../../data/mined.ts'
import { SKIP_REASONS } from '../../data/mined.ts'
import { learnFromReference, learnFromStarter } from '../../parts/grader/calibrate.ts'
import {
  failedIn,
  grade,
  gradeOf,
  runHiddenTests,
  verifiedResults,
} from '../../parts/grader/grade.ts'
import { hiddenTestsOf } from '../../parts/grader/hidden-tests.ts'
import { isFailedByReference } from '../../parts/grader/left-out.ts'
import type { BackendContext } from '../../parts/sandbox/backend.ts'
import type { Grading, Task } from '../../parts/task/task.ts'
import type { Environments } from '../prepare/environments.ts'

// Proves a task in the sandbox: some test fails before the change and passes after, every time.

/** Tests that end sooner get a third run with the change, which halves a flaky one's chance. */
const QUICK_MS = 2000
/** The first run has no time to go by, and the bug may be that the tests hang. */
const OPENING_MS = 60_000

export interface ProofContext extends BackendContext {
  environments: Environments
  /** The tests of this repository that have been seen to give both results on the same files. */
  flaky: Set<string>
}

export type Proof =
  | { fixed: string[]; flaky: string[] }
  | (Omit<SkippedCommit, 'commit'> & {
      /** A setup that was made for another commit could be the cause. */
      doubtsSetup: boolean
    })

export async function prove(loaded: Task, context: ProofContext): Promise<Proof> {
  const { environments, signal } = context
  let reason: SkipReason = SKIP_REASONS.setupFails
  let doubtsSetup = true
  try {
    const { setupLayer, gradingSandboxes } = await environments.forGrading(loaded)
    const { task } = setupLayer
    reason = SKIP_REASONS.testsDontRun
    const tests = await hiddenTestsOf(task, loaded.grading as Grading, gradingSandboxes)
    await tests.grader.check(gradingSandboxes)
    // Most commits that make no task are known by this one run.
    const opening = await runHiddenTests(tests, { workspace: task.starter }, OPENING_MS, signal)
    const { results, problem } = verifiedResults(opening, true)
    if (!problem && results.length > 0 && results.every(({ status }) => status !== 'failed'))
      return { reason: SKIP_REASONS.passesBefore, doubtsSetup: false }
    const learnt = await learnFromReference(task, tests, signal, { least: 1 })
    reason = SKIP_REASONS.passesBefore
    doubtsSetup = learnt.leftOut.some(isFailedByReference)
    const { expectation, grade: first } = await learnFromStarter(task, tests, learnt, signal)

    const failures = async (workspace: Tree) =>
      failedIn((await grade(tests, expectation, { workspace }, signal)).results)
    const solved = overlay(task.starter, task.solution)
    const before = [
      failedIn(first.results),
      opening.ms < OPENING_MS
        ? failedIn(gradeOf(opening, expectation, tests.grader).results)
        : await failures(task.starter),
    ]
    const after = [await failures(solved)]
    if (opening.ms < QUICK_MS) after.push(await failures(solved))
    const once = before.flat().filter((name) => !before.every((run) => run.includes(name)))
    for (const name of [...once, ...after.flat()]) context.flaky.add(name)
    const fixed = before[0]?.filter((name) => !context.flaky.has(name)) ?? []
    const flaky = expectation.known.filter(({ name }) => context.flaky.has(name))
    if (fixed.length > 0)
      return { fixed, flaky: [...new Set(flaky.map((test) => test.reportedAs))] }
    return { reason: SKIP_REASONS.flaky, detail: listNames(before[0] ?? []), doubtsSetup: false }
  } catch (error) {
    if (!(error instanceof SetupError)) throw error
    const detail = error.message.replace(`Task ${loaded.name} can't be used: `, '')
    const plain = reason === SKIP_REASONS.passesBefore
    return { reason, detail: plain ? undefined : detail, doubtsSetup }
  }
}
