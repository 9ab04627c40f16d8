// Turns what `go test` said of one package into a batch of results.
import type { ProcessResults, ReportedResult } from '../../grader.ts'
import { markOf } from './canary.ts'
import type { PackageOutcome } from './events.ts'

const TEST_NAME = /^(?!TestMain$)(Test|Fuzz|Example)(?![a-z])/

export const reachedCanary = ({ tests }: PackageOutcome, canary: string) =>
  [...tests].some(([name, { status }]) => name.includes(canary) && status !== undefined)

/** `declared` has the file of each function in the package's test files. */
export function packageBatch(
  path: string,
  outcome: PackageOutcome,
  canary: string,
  declared: Map<string, string>,
): ProcessResults {
  const finished = reachedCanary(outcome, canary)
  const tests = [...outcome.tests].filter(([name, { status }]) => {
    if (name.includes(markOf(canary))) return name.includes(canary)
    // A benchmark starts, and has no event for its end.
    return status !== undefined || !finished
  })
  const results = tests.map(([name, { status, output }]): ReportedResult => {
    const [top = name] = name.split('/')
    const message = output.trim() || (status ? '' : 'The process ended during this test.')
    return {
      name: `${path} > ${name}`,
      status: status ?? 'failed',
      ...(status !== 'passed' && message && { message }),
      file: declared.get(top),
      group: `${path} > ${top}`,
    }
  })
  const explained = results.some(
    ({ name, status }) => status === 'failed' && !name.includes(canary),
  )
  if (outcome.status !== 'failed') return results
  if (explained)
    return outcome.endedEarly ? [...results, ...unstarted(path, outcome, declared)] : results
  // The first line of a compile error only names the package again.
  const message = outcome.output.replace(/^# .*\n/gm, '').trim()
  return [...results, { name: path, status: 'failed', message }]
}

/** If the reference solution panics too, nothing else would say that these tests don't count. */
function unstarted(
  path: string,
  { tests }: PackageOutcome,
  declared: Map<string, string>,
): ProcessResults {
  const names = [...declared.keys()].filter((name) => TEST_NAME.test(name) && !tests.has(name))
  const message = `An earlier test ended the process, so these never started: ${names.join(', ')}.`
  return names.length > 0 ? [{ name: `${path} > (later tests)`, status: 'failed', message }] : []
}

/** A pattern for `-run` that matches the tests which passed, and no others. */
export function passedPattern({ tests }: PackageOutcome, canary: string): string {
  const passed = (name: string) => tests.get(name)?.status === 'passed'
  const parentPassed = (name: string) =>
    name.includes('/') && passed(name.slice(0, name.lastIndexOf('/')))
  const exact = (part: string) => `^${part.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}$`
  return [...tests.keys()]
    .filter((name) => passed(name) && !parentPassed(name) && !name.includes(markOf(canary)))
    .map((name) => name.split('/').map(exact).join('/'))
    .join('|')
}
