// Works out which tests count from what several runs of the reference solution reported.
import type { ReportedResult } from './grader.ts'
import { type KnownTest, matchResults } from './match.ts'

/** A test that a task has, but that decides no trial. */
export interface LeftOutTest {
  name: string
  /** A clause, such as "the reference solution skips it". */
  reason: string
}

/** What the reference solution showed, against which every other solution is held. */
export interface Expectation {
  /** The names of the tests that count. */
  tests: string[]
  leftOut: LeftOutTest[]
  /** The tests that count and those that are left out, in the order in which they are reported. */
  known: KnownTest[]
  /** Whether the canary was reported, and so must be every time. */
  canary: boolean
  timeoutMs: number
}

/** One test over all runs of the reference solution. */
export interface TestHistory {
  test: KnownTest
  /** The test's result in each run that reported it. */
  results: ReportedResult[]
  passes: number
}

export function expectationOf(
  known: KnownTest[],
  rest: Pick<Expectation, 'canary' | 'timeoutMs'>,
): Expectation {
  return {
    tests: known.flatMap(({ name, leftOut }) => (leftOut ? [] : name)),
    leftOut: known.flatMap(({ name, leftOut }) => (leftOut ? { name, reason: leftOut } : [])),
    known,
    canary: rest.canary,
    timeoutMs: rest.timeoutMs,
  }
}

/** Follows each test through the runs, and gives it a name that is its own and stays the same. */
export function historiesOf(runs: ReportedResult[][], vouched: boolean): TestHistory[] {
  const known: KnownTest[] = []
  const seen: ReportedResult[][] = []
  for (const run of runs) {
    const { results, extra } = matchResults(known, run, vouched)
    for (const [index, result] of results.entries()) if (result) seen[index]?.push(result)
    for (const result of extra) {
      const { name, file, group, inSolution } = result
      known.push({ name, reportedAs: name, file, group, inSolution, inStarter: true })
      seen.push([result])
    }
  }
  const uses = new Map<string, number>()
  return known.map(({ inStarter: _, ...test }, index) => {
    const results = seen[index] ?? []
    const name = lastingName(results.map(({ name }) => name))
    const count = (uses.get(name) ?? 0) + 1
    uses.set(name, count)
    return {
      test: { ...test, name: count === 1 ? name : `${name} (${count})` },
      results,
      passes: results.filter(({ status }) => status === 'passed').length,
    }
  })
}

/** The leading words that all the names share, where they differ from run to run. */
function lastingName(names: string[]): string {
  const [first = [], ...others] = names.map((name) => name.split(/(?<=[\s[(/])/))
  const differs = first.findIndex((word, at) => others.some((words) => words[at] !== word))
  return differs < 0 ? first.join('') : `${first.slice(0, differs).join('')}…`
}

/** The names of the tests that are left out, under each reason. */
export function byReason(leftOut: LeftOutTest[]): [reason: string, names: string[]][] {
  const names = new Map<string, string[]>()
  for (const { name, reason } of leftOut)
    if (!names.get(reason)?.push(name)) names.set(reason, [name])
  return [...names]
}
