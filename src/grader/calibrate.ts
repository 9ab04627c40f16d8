import { SetupError } from '../errors.ts'
import { overlay, type Tree } from '../files/tree.ts'
import type { SandboxProvider } from '../sandbox/sandbox.ts'
import type { Grading, Task } from '../task/task.ts'
import { believed, type Expectation, grade, type HiddenTests, runHiddenTests } from './grade.ts'
import type { Grader } from './grader.ts'
import { nodeGrader } from './node.ts'
import { pytestGrader } from './pytest.ts'
import { vitestGrader } from './vitest.ts'

const REFERENCE_TIMEOUT_MS = 600_000
const MIN_TIMEOUT_MS = 30_000
const TIMEOUT_FACTOR = 10

export async function hiddenTestsOf(
  task: Task,
  { grader: setting, hidden }: Grading,
  sandboxes: SandboxProvider,
): Promise<HiddenTests> {
  let grader: Grader
  if (typeof setting === 'object') {
    // The report parsers load only where they are needed.
    grader = (await import('./command.ts')).commandGrader(setting, task)
  } else {
    if (hidden.size === 0) {
      throw new SetupError('task.yaml names a grader, but hidden/ has no tests. Add them there.')
    }
    const vitest = () => vitestGrader(sandboxes.packages)
    grader = { pytest: pytestGrader, node: nodeGrader, vitest }[setting]()
  }
  return { grader, files: hidden, sandboxes, hide: [task.folder] }
}

function referenceOf({ starter, solution }: Task): Tree {
  if (solution) return overlay(starter, solution)
  throw new SetupError(
    'it has hidden tests but no solution/ folder. Add files there that pass them: they show which tests a trial must pass.',
  )
}

/** Learns what to expect from the reference solution, and refuses a task that can't grade. */
export async function calibrate(
  task: Task,
  tests: HiddenTests,
  signal: AbortSignal,
): Promise<Expectation> {
  const limit = task.grading?.timeoutMs
  const run = await runHiddenTests(tests, referenceOf(task), limit ?? REFERENCE_TIMEOUT_MS, signal)
  const canary = tests.grader.addsCanary || run.batches.flat().some(run.isCanary)
  const { results, problem } = believed(run, canary)
  const printed = run.output.trim() && `\nThe runner printed:\n${run.output.trim().slice(-1500)}`
  if (problem) {
    const fix = run.timedOut
      ? 'Raise timeoutMs in task.yaml, unless they wait for the network, which the sandbox lacks.'
      : 'Fix solution/ or the grader.'
    throw new SetupError(`its reference solution can't be graded. ${problem} ${fix}${printed}`)
  }
  const failed = results.filter(({ status }) => status === 'failed')
  if (failed.length > 0) {
    const lines = failed.slice(0, 5).map(({ name, message }) => `  ${name}: ${gist(message)}`)
    throw new SetupError(
      `its reference solution fails ${failed.length} of ${results.length} hidden tests. Fix solution/ or the tests.\n${lines.join('\n')}`,
    )
  }
  const passed = results.filter(({ status }) => status === 'passed').map(({ name }) => name)
  if (passed.length === 0) {
    throw new SetupError(`no hidden test ran. Check the names of the files and tests.${printed}`)
  }
  const timeoutMs = limit ?? Math.max(MIN_TIMEOUT_MS, TIMEOUT_FACTOR * run.ms)
  const expectation = { tests: passed, canary, timeoutMs }
  await confirmReference(task, tests, expectation, signal)
  if ((await grade(tests, expectation, task.starter, signal)).passed) {
    throw new SetupError(
      'its untouched starter already passes every hidden test, so no trial could fail. Add a test of what the spec asks for.',
    )
  }
  return expectation
}

/** Sees that the reference solution still passes what it passed when it was calibrated. */
export async function confirmReference(
  task: Task,
  tests: HiddenTests,
  expectation: Expectation,
  signal: AbortSignal,
): Promise<void> {
  const { results, problem } = await grade(tests, expectation, referenceOf(task), signal)
  const lost = results.find(({ status }) => status !== 'passed')
  if (!lost) return
  const cause = gist(lost.message ?? problem ?? '')
  throw new SetupError(
    `its reference solution no longer passes, although the task is unchanged. Look for a test that is flaky or whose name changes from run to run, or for a package or virtualenv that is gone.\n  ${lost.name}: ${cause}`,
  )
}

/** pytest marks the lines that matter with an E. */
function gist(message = ''): string {
  const lines = message.trim().split('\n')
  return (lines.findLast((line) => line.startsWith('E '))?.slice(1) ?? lines[0] ?? '').trim()
}
