// Learns which tests of a task count from its reference solution and its starter.

import { SetupError } from '../../base/errors.ts'
import type { Solution } from '../sandbox/sandbox.ts'
import type { Task } from '../task/task.ts'
import { type Expectation, expectationOf, historiesOf } from './expectation.ts'
import {
  type Grade,
  gist,
  grade,
  gradeOf,
  type HiddenTests,
  runHiddenTests,
  verifiedResults,
} from './grade.ts'
import type { ReportedResult } from './grader.ts'
import { hiddenTestsOf } from './hidden-tests.ts'
import { keepOnly, leaveOutUnsound, refuseUnsound, starterPasses } from './left-out.ts'
import {
  REFERENCE_TIMEOUT_MS,
  type ReferenceRun,
  tryReference,
  withReference,
} from './reference.ts'

const MIN_TIMEOUT_MS = 30_000
const TIMEOUT_FACTOR = 10

/** How often the reference runs: `least` times, and up to `most` while `withinMs` lasts. */
export interface Repeats {
  least: number
  most?: number
  withinMs?: number
}

const OWN_TESTS: Repeats = { least: 2 }
// Nobody wrote a repository's tests for grading, and two runs would miss most flaky ones.
const REPOSITORY_TESTS: Repeats = { least: 3, most: 10, withinMs: 20_000 }

export const lacksReference = ({ grading, solution }: Task) => Boolean(grading?.asOne && !solution)

/** Learns what to expect, and refuses a task that can't grade. */
export async function calibrate(
  task: Task,
  tests: HiddenTests,
  signal: AbortSignal,
  repeats?: Repeats,
): Promise<Expectation> {
  const learnt = await learnFromReference(task, tests, signal, repeats)
  return (await learnFromStarter(task, tests, learnt, signal)).expectation
}

export async function learnFromReference(
  task: Task,
  tests: HiddenTests,
  signal: AbortSignal,
  repeats = task.grading?.project ? REPOSITORY_TESTS : OWN_TESTS,
): Promise<Expectation> {
  // Harbor's own default is the same ten minutes.
  const {
    project,
    asOne,
    timeoutMs = asOne ? REFERENCE_TIMEOUT_MS : undefined,
  } = task.grading ?? {}
  if (asOne && lacksReference(task)) {
    const known = [{ name: asOne, reportedAs: asOne }]
    return expectationOf(known, {
      canary: tests.grader.addsCanary,
      timeoutMs: timeoutMs ?? REFERENCE_TIMEOUT_MS,
    })
  }
  const runs = await withReference(task, tests, signal, (reference) =>
    repeatReference(task, tests, reference, repeats, signal),
  )
  const [{ canary, run }] = runs
  const histories = historiesOf(
    runs.map(({ results }) => results),
    canary,
  )
  const printed = printedBy(run.output)
  if (!project) refuseUnsound(task, histories, runs.length, printed)
  const sound = leaveOutUnsound(histories, runs.length, project?.ignore ?? [])
  const known = project?.only ? keepOnly(sound, project.only) : sound
  const expectation = expectationOf(known, {
    canary,
    timeoutMs: timeoutMs ?? Math.max(MIN_TIMEOUT_MS, TIMEOUT_FACTOR * run.ms),
  })
  if (expectation.tests.length > 0) return expectation
  const [first] = expectation.leftOut
  throw new SetupError(
    project && first
      ? `its reference solution passes no test. Check the task's setup and grader.\n  ${first.name}: ${first.reason}${printed}`
      : `no hidden test ran. Check the names of the files and tests.${printed}`,
  )
}

async function repeatReference(
  task: Task,
  tests: HiddenTests,
  reference: Solution,
  { least, most = least, withinMs = 0 }: Repeats,
  signal: AbortSignal,
): Promise<[ReferenceRun, ...ReferenceRun[]]> {
  const start = performance.now()
  const first = await tryReference(task, tests, reference, signal)
  const { problem, results, run } = first
  // In a repository, one test file that dies is no reason to do without the others.
  if (problem && !(task.grading?.project && results.length > 0)) {
    const fix = run.timedOut
      ? 'Raise timeoutMs in task.yaml, unless they wait for the network, which the sandbox lacks.'
      : `Fix ${task.grading?.project ? 'the setup' : 'solution/'} or the grader.`
    throw new SetupError(
      `its reference solution can't be graded. ${problem} ${fix}${printedBy(run.output)}`,
    )
  }
  const runs: [ReferenceRun, ...ReferenceRun[]] = [first]
  while (runs.length < (performance.now() - start < withinMs ? most : least)) {
    runs.push(await tryReference(task, tests, reference, signal))
  }
  return runs
}

function printedBy(output: string): string {
  return output.trim() && `\nThe runner printed:\n${output.trim().slice(-1500)}`
}

/** Grades the untouched starter, and notes which tests it has too. Throws where it passes. */
export async function learnFromStarter(
  task: Task,
  tests: HiddenTests,
  learnt: Expectation,
  signal: AbortSignal,
): Promise<{ expectation: Expectation; grade: Grade }> {
  const starter = { workspace: task.starter }
  const keyOf = ({ file, name }: Pick<ReportedResult, 'file' | 'name'>) => `${file}\0${name}`
  async function runStarter(these: HiddenTests) {
    const run = await runHiddenTests(these, starter, learnt.timeoutMs, signal)
    return { run, names: new Set(verifiedResults(run, learnt.canary).results.map(keyOf)) }
  }
  const { run, names } = await runStarter(tests)
  const isIn = (some: Set<string>) => (test: Expectation['known'][number]) =>
    some.has(keyOf({ ...test, name: test.reportedAs }))

  // The hidden tests may keep the starter from compiling, and so from showing its doctests.
  const { grading } = task
  const unseen = learnt.known.some((test) => test.inSolution && !test.leftOut && !isIn(names)(test))
  const unsolved = { ...task, solution: undefined }
  const own =
    unseen && grading
      ? await hiddenTestsOf(unsolved, { ...grading, hidden: new Map() }, tests.sandboxes)
      : undefined
  const before = own ? (await runStarter(own)).names : names

  const known = learnt.known.map((test) => {
    const onlyInReference = test.inSolution && !isIn(before)(test)
    const reason = onlyInReference
      ? "it is written in the reference solution's own code"
      : undefined
    return { ...test, inStarter: isIn(names)(test), leftOut: test.leftOut ?? reason }
  })
  const expectation = expectationOf(known, learnt)
  const graded = gradeOf(run, expectation, tests.grader)
  if (graded.passed) throw starterPasses(task, expectation)
  return { expectation, grade: graded }
}

/** Sees that the reference solution still passes what it passed when it was calibrated. */
export async function confirmReference(
  task: Task,
  tests: HiddenTests,
  expectation: Expectation,
  signal: AbortSignal,
): Promise<void> {
  if (lacksReference(task)) return
  const { results, problem } = await withReference(task, tests, signal, (reference) =>
    grade(tests, expectation, reference, signal),
  )
  const lost = results.find(({ status }) => status !== 'passed')
  if (!lost) return
  const flaky = task.grading?.project ? ', and name it in grader.ignore' : ''
  throw new SetupError(
    `its reference solution no longer passes, although the task is unchanged. Look for a package or virtualenv that is gone, or for a test that is flaky${flaky}.\n  ${lost.name}: ${gist(lost.message ?? problem ?? '')}`,
  )
}
