// Decides what becomes of a test that the reference solution doesn't always pass.

import { SetupError } from '../../base/errors.ts'
import { closest } from '../../base/input/suggest.ts'
import type { Task } from '../task/task.ts'
import type { Expectation, LeftOutTest, TestHistory } from './expectation.ts'
import { gist } from './grade.ts'
import type { KnownTest } from './match.ts'

const LINES_SHOWN = 5
const GIST_LENGTH = 160
const FAILS = 'the reference solution fails it'
const MANIFEST = /(^|\/)(package\.json|pyproject\.toml|go\.mod|Cargo\.toml|pom\.xml|.*\.txt)$/

const failureOf = ({ results }: TestHistory) => results.find(({ status }) => status === 'failed')

/** Tests that were written for the task must all pass, every time. Throws where they don't. */
export function refuseUnsound(
  task: Task,
  histories: TestHistory[],
  runs: number,
  printed: string,
): void {
  const flaky = histories.filter(({ passes }) => passes > 0 && passes < runs)
  if (flaky.length > 0) {
    const lines = flaky.slice(0, LINES_SHOWN).map((history) => {
      const why = gist(failureOf(history)?.message) || 'It was skipped or not reported in the rest.'
      return `  ${history.test.name} passed ${history.passes} of ${runs} times: ${why}`
    })
    throw new SetupError(
      `its hidden tests are flaky: the reference solution passes some only now and then. Take chance, time and order out of them and their names.\n${lines.join('\n')}`,
    )
  }
  const failed = histories.filter(failureOf)
  if (failed.length === 0) return
  const lines = failed
    .slice(0, LINES_SHOWN)
    .map((history) => `  ${history.test.name}: ${gist(failureOf(history)?.message)}`)
  const more = task.container ? [...(task.notes ?? []), printed.trim()] : []
  throw new SetupError(
    `its reference solution fails ${failed.length} of ${histories.length} hidden tests. Fix solution/ or the tests.\n${[...lines, ...more].join('\n')}`,
  )
}

/** Gives each test that can't decide a trial its reason. Throws where `ignore` names no test. */
export function leaveOutUnsound(
  histories: TestHistory[],
  runs: number,
  ignore: string[],
): KnownTest[] {
  const names = histories.map(({ test }) => test.reportedAs)
  const patterns = ignore.map((entry) => {
    const pattern = patternOf(entry)
    if (names.some((name) => pattern.test(name))) return pattern
    const near = closest(entry, [...names, ...names.flatMap((name) => name.split(/::| > /))])
    throw new SetupError(
      `grader.ignore has "${entry}", which names no test. ${near ? `Did you mean "${near}"?` : `Names look like "${names[0]}".`}`,
    )
  })
  return histories.map((history) => {
    const ignored = patterns.some((pattern) => pattern.test(history.test.reportedAs))
    return {
      ...history.test,
      leftOut: ignored ? 'grader.ignore names it' : reasonOf(history, runs),
    }
  })
}

/** Leaves out the tests that `only` doesn't list, and adds a line for each name that fits none. */
export function keepOnly(known: KnownTest[], only: string[]): KnownTest[] {
  const names = new Set(known.map(({ reportedAs }) => reportedAs))
  const listed = new Set(only.filter((entry) => names.has(entry)))
  const unmatched = only.filter((entry) => {
    if (names.has(entry)) return false
    const pattern = patternOf(entry)
    const fitting = [...names].filter((name) => pattern.test(name))
    for (const name of fitting) listed.add(name)
    return fitting.length === 0
  })
  return [
    ...known.map((test) =>
      listed.has(test.reportedAs) ? test : { ...test, leftOut: 'grader.only does not list it' },
    ),
    ...unmatched.map((name) => ({
      name,
      reportedAs: name,
      leftOut: 'grader.only lists it, and no test has that name',
    })),
  ]
}

/** A whole name, or whole parts of one, such as its file, suite or function. `*` is any text. */
function patternOf(entry: string): RegExp {
  const text = entry.replace(/[\\^$.|?+()[\]{}]/g, '\\$&').replaceAll('*', '.*')
  return new RegExp(`(^|::| > |[/.#])${text}($|::| > |[/[(#])`, 's')
}

function reasonOf(history: TestHistory, runs: number): string | undefined {
  if (history.passes === runs) return undefined
  if (history.passes > 0)
    return `the reference solution passed it ${history.passes} of ${runs} times`
  const failure = failureOf(history)
  if (!failure) return 'the reference solution skips it, or it is marked to fail'
  const why = gist(failure.message).slice(0, GIST_LENGTH)
  return why ? `${FAILS}: ${why}` : FAILS
}

export const isFailedByReference = ({ reason }: LeftOutTest) => reason.startsWith(FAILS)

/** The refusal of a task whose starter passes. */
export function starterPasses(task: Task, { leftOut }: Expectation): SetupError {
  const leave = `leave the task out with "!${task.name}"`
  if (!task.grading?.project) {
    return new SetupError(
      `its untouched starter already passes every hidden test, so no trial could fail. Add a test of what the spec asks for, or ${leave}.`,
    )
  }
  const failing = leftOut.filter(isFailedByReference)
  const manifest = [...(task.solution?.keys() ?? [])].find((path) => MANIFEST.test(path))
  const lines = [
    `no test goes from failing to passing: its untouched starter already passes every test that counts, so no trial could fail. Add a test of what the spec asks for, or ${leave}. If source files were taken for tests, correct that in grader.tests.`,
    failing.length > 0 &&
      manifest &&
      `The solution changes ${manifest}. If it needs a new package, have the setup install that.`,
    ...failing
      .slice(0, LINES_SHOWN)
      .map(({ name, reason }) => `  ${name} is left out, as ${reason}`),
  ]
  return new SetupError(lines.filter(Boolean).join('\n'))
}
