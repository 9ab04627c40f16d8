// Turns what one test binary printed into a batch of results.
import type { ProcessResults, ReportedResult } from '../../grader.ts'
import type { Canaries } from './canary.ts'
import type { Crate } from './crates.ts'
import type { Suite } from './output.ts'

export interface Reading {
  crates: Crate[]
  canaries: Canaries
  canary: string
}

/** The harness's own list of failures has the canary. Undefined where it never came to that. */
export function failuresOf(suite: Suite, canary: string): Set<string> | undefined {
  const hasCanary = (names: string[]) => names.some((name) => name.includes(canary))
  // rustdoc runs doctests in groups, and nothing but rustdoc prints.
  const failures = suite.failureLists.filter((list) => suite.isDoc || hasCanary(list)).flat()
  const isSound = hasCanary(failures) && suite.announced.size <= suite.counted
  return isSound ? new Set(failures) : undefined
}

export const hasOwnHarness = ({ root, isDoc }: Suite, crates: Crate[]) =>
  !isDoc && crates.some((crate) => crate.root === root && !crate.harness)

export function batchOf(suite: Suite, reading: Reading): ProcessResults {
  const { root, isDoc, failed, announced } = suite
  const { crates, canary } = reading
  const name = isDoc ? `${root} (doctests)` : root
  const whole = { name, file: root, group: name }
  if (hasOwnHarness(suite, crates)) {
    // Such a program has no place for a canary, and no result but its exit code.
    const result = failed ? { status: 'failed' as const, message: suite.tail } : {}
    return [
      { ...whole, status: 'passed', ...result },
      { name: canary, status: 'failed' },
    ]
  }
  const failures = failuresOf(suite, canary)
  const names = [...new Set([...announced.keys(), ...(failures ?? [])])]
    .filter((test) => failures || (!test.includes(canary) && announced.get(test)))
    .sort(new Intl.Collator('en', { numeric: true }).compare)
  const identify = isDoc ? doctestIdentifier(root) : testIdentifier(suite, reading)
  const results = names.map((test): ReportedResult => {
    const word = announced.get(test)
    const isFailed = failures ? failures.has(test) : word === 'FAILED'
    if (!isFailed) return { ...identify(test), status: word === 'ignored' ? 'skipped' : 'passed' }
    return { ...identify(test), status: 'failed', message: messageOf(suite, test) }
  })
  if (failures || !failed) return results
  const message = `The process ended before its last test.\n${suite.tail}`
  // A crate that the agent added has no canary, and its tests decide nothing.
  const inSolution = !crates.some((crate) => crate.root === root)
  return [...results, { ...whole, status: 'failed', message, inSolution }]
}

type Identifier = (test: string) => Omit<ReportedResult, 'status'>

function testIdentifier({ root, announced }: Suite, { crates, canaries }: Reading): Identifier {
  const fileOf = canaries.fileFinder([...announced.keys()])
  const prefixes = crates.flatMap((crate) => (crate.root === root ? crate.testPrefixes : []))
  return (test) => {
    const name = `${root} > ${test}`
    const isAuthors = prefixes.some((prefix) => `${test}::`.startsWith(prefix))
    // Names are fixed at compile time, so a test is a group by itself and no other stands in.
    return { name, file: fileOf(test) ?? root, group: name, inSolution: !isAuthors }
  }
}

/** A doctest's line moves with every edit, so it is known by its place among its item's. */
function doctestIdentifier(root: string): Identifier {
  const counts = new Map<string, number>()
  return (test) => {
    const item = test.replace(/( -)? \(line \d+\)$/, '')
    const count = (counts.get(item) ?? 0) + 1
    counts.set(item, count)
    // An item that moves to another file or module stays in its group.
    const group = `${root} ${item.split(/ - |::/).at(-1)} ${count}`
    return { name: `${item} (doctest ${count})`, group, inSolution: true }
  }
}

/** The place of a panic goes last, so that the first line says what went wrong. */
function messageOf({ messages }: Suite, test: string): string {
  const printed = (messages.get(test) ?? '').replace(/^note: run with `RUST_BACKTRACE.*\n/m, '')
  const panic = /^thread .* panicked (at .*):\n/m.exec(printed)
  if (!panic) return printed.trim()
  const [before, after] = [
    printed.slice(0, panic.index),
    printed.slice(panic.index + panic[0].length),
  ]
  return `${after.trim()}\n${panic[1]}\n${before.trim()}`.trim()
}
