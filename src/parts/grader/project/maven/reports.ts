// Turns Surefire's XML reports into a batch for each module.
import { posix } from 'node:path'
import { type JunitCase, junitCases } from '../../formats.ts'
import type { ProcessResults, ReportedResult } from '../../grader.ts'
import { isSource, type MavenModule, moduleHolding } from './modules.ts'

export interface SurefireReport {
  path: string
  xml: string
}

const FAILURE_LINES = [
  /^\S* ?Tests run: .*<<< (?:FAILURE|ERROR)! -+ in (\S+)$/gm,
  // The oldest versions of Surefire name the class only beside the method.
  /^\w+\(([\w.$]+)\) +Time elapsed: .*<<< (?:FAILURE|ERROR)!$/gm,
]

/** Without a nested class's name, or the suffix of an execution. */
const outerClass = (name: string) => name.replace(/[$(].*/s, '')

/** `tests` are the paths of the author's test files. */
export function batchesOf(
  reports: SurefireReport[],
  modules: MavenModule[],
  tests: string[],
): ProcessResults[] {
  const byClass = new Map<string, string[]>()
  for (const path of tests.filter(isSource)) {
    const { name } = posix.parse(path)
    byClass.set(name, [...(byClass.get(name) ?? []), path])
  }
  const batches = new Map<MavenModule | undefined, ProcessResults>()
  for (const { path, xml } of reports) {
    const module = moduleHolding(modules, path)
    const fileOf = (type: string) => {
      const stem = outerClass(type).replaceAll('.', '/')
      const own = (byClass.get(posix.basename(stem)) ?? []).filter(
        (one) => moduleHolding(modules, one) === module,
      )
      // A class may be declared in a file with another name, or come from a jar.
      return own.find((one) => one.includes(`/${stem}.`)) ?? posix.join(module?.folder ?? '', stem)
    }
    const results = (junitCases(xml) ?? []).map((one) => resultOf(one, fileOf))
    batches.set(module, [...(batches.get(module) ?? []), ...results])
  }
  return [...batches.values()]
}

function resultOf(testcase: JunitCase, fileOf: (type: string) => string): ReportedResult {
  const { name, status, message, suites, classname } = testcase
  const type = classname || suites.at(-1) || ''
  // JUnit puts a case's parameters or number in brackets after the name of its method.
  const method = /^[^[({]+(?=[[({])/.exec(name)?.[0]
  return {
    name: name && name !== type ? `${type}#${name}` : type,
    file: fileOf(type),
    group: method && `${type}#${method}`,
    status,
    message,
  }
}

/**
 * The classes that Maven saw fail, and whose reports say otherwise. Each class has a report of its
 * own, which a solution could rewrite while the canary's stays. It can't take back Maven's output.
 */
export function rewrittenReports(reports: SurefireReport[], log: string): string[] {
  const failed = FAILURE_LINES.flatMap((line) => [...log.matchAll(line)])
  return [...new Set(failed.map(([, type = '']) => outerClass(type)))].filter((type) => {
    const own = reports.filter(({ path }) => posix.basename(path).startsWith(`TEST-${type}`))
    return own.length > 0 && !own.some(({ xml }) => /<(failure|error|flaky\w+)\b/.test(xml))
  })
}
