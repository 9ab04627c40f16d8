// Tells which of the tests that a run reported is which of those that the reference solution ran.
import type { ReportedResult } from './grader.ts'

/** A test that the reference solution ran. */
export interface KnownTest extends Pick<ReportedResult, 'file' | 'group' | 'inSolution'> {
  /** What records call it. No other test of the task has the same. */
  name: string
  reportedAs: string
  /** Why it doesn't count, as a clause. Absent where it does. */
  leftOut?: string
  /** The starter has a case of the same name too, so no solution may go without it. */
  inStarter?: boolean
}

export interface Matched {
  /** For each known test, its result. Undefined where the run had none. */
  results: (ReportedResult | undefined)[]
  /** Results of tests that the reference solution does not have. */
  extra: ReportedResult[]
}

type Identity = Pick<ReportedResult, 'name' | 'file' | 'group'>

const groupOf = ({ file, group }: Omit<Identity, 'name'>) => group && JSON.stringify([file, group])
const withoutNumbers = (name: string) => name.replace(/[\da-f.-]*\d[\da-f.-]*/gi, '#')

/** The file of a test, or its suite where the report names no file. */
export const scopeOf = ({ name, file }: Identity) => file ?? name.split(' > ').slice(0, -1).join()

/**
 * Pairs by file and name first. The name of a case may come from the solution or the clock, so the
 * rest are paired in order with the like cases that are left. `vouched` says that a canary stands
 * behind the run, without which text that a solution printed could pass for a renamed test.
 */
export function matchResults(
  known: KnownTest[],
  reported: ReportedResult[],
  vouched: boolean,
): Matched {
  const results: Matched['results'] = known.map(() => undefined)
  let extra = reported

  function pairBy(keyOf: (test: Identity) => string | undefined, onlyIfAsMany = false): void {
    const open = known.flatMap((test, index) =>
      results[index] ? [] : { ...test, name: test.reportedAs, index },
    )
    const candidates = bucketsOf(extra, keyOf)
    for (const [key, tests] of bucketsOf(open, keyOf)) {
      const alike = candidates.get(key) ?? []
      if (onlyIfAsMany && alike.length !== tests.length) continue
      for (const [place, { index }] of tests.entries()) results[index] = alike[place]
    }
    const paired = new Set(results)
    extra = extra.filter((result) => !paired.has(result))
  }

  pairBy(({ file, name }) => JSON.stringify([file, name]))
  pairBy(groupOf)
  pairBy(({ file, name, group }) => (group ? undefined : `${file} ${withoutNumbers(name)}`))
  // A failure that is left may be that of a whole file, which is no renamed test.
  const allPass = extra.every(({ status }) => status === 'passed')
  if (vouched && allPass) pairBy((test) => (test.group ? undefined : scopeOf(test)), true)

  // A test that takes its cases from the solution has passed if all that it made have passed.
  const ran = bucketsOf(reported, groupOf)
  for (const [index, test] of known.entries()) {
    const cases = test.inStarter || results[index] ? undefined : ran.get(groupOf(test) ?? '')
    if (!cases?.every(({ status }) => status === 'passed')) continue
    results[index] = { name: test.reportedAs, status: 'passed' }
  }
  return { results, extra }
}

function bucketsOf<Test extends Identity>(
  tests: Test[],
  keyOf: (test: Identity) => string | undefined,
): Map<string, Test[]> {
  const buckets = new Map<string, Test[]>()
  for (const test of tests) {
    const key = keyOf(test)
    if (key !== undefined && !buckets.get(key)?.push(test)) buckets.set(key, [test])
  }
  return buckets
}
