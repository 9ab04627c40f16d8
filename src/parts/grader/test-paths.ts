// Tells a repository's tests, fixtures and snapshots from its source, by their paths.
import picomatch from 'picomatch'
import { isInstalled } from '../../base/files/installed.ts'
import { parentsOf } from '../../base/files/tree.ts'

const TEST_FOLDER = /(^|\/)(tests?|testdata|__(tests|snapshots|fixtures|mocks)__)(\/|$)/
// These are also names that a feature can have, so code in them is a test only at the top.
const DATA_FOLDER = /(^|\/)(fixtures|snapshots)\//
const CODE = /\.([cm]?[jt]sx?|py|go|rs|java|kt|rb|c|cc|cpp|h)$/
const TEST_NAME =
  /(^|\/)([^/]+[._-](test|spec)\.([cm]?[jt]sx?)|test(-[^/]+)?\.[cm]?[jt]s|test_[^/]+\.\w+|[^/]+_(test|spec)\.\w+|conftest\.py|[^/]+Tests?\.(java|kt|cs|php)|[^/]+\.(t|bats))$/

/** Whether a file's name makes it a test for some common runner. */
export const hasTestName = (path: string) => TEST_NAME.test(path)

/** Whether a file is a test, fixture or snapshot wherever it is found, whatever the runner is. */
export function isInTestFolder(path: string): boolean {
  // Maven's packages are folders, and may have any name.
  const own = path.replace(/(^|\/)src\/main\/.*/, '')
  const data = DATA_FOLDER.exec(own)
  const isData = data !== null && (data.index === 0 || !CODE.test(own))
  return TEST_FOLDER.test(own.replace(/(^|\/)[^/]*$/, '')) || isData || path.endsWith('.snap')
}

export interface TestPaths {
  /** The folder that the tests run in. The names of the folders down to it say nothing. */
  cwd: string
  /** The task's own globs, from the root or from `cwd`. One that starts with `!` names source. */
  globs: string[]
  isTestFile(path: string): boolean
}

export function testPathMatcher({ cwd, globs, isTestFile }: TestPaths): (path: string) => boolean {
  const matcher = (some: string[]) => {
    const plain = some.map((glob) => glob.replace(/^\.\/|\/$/g, ''))
    return picomatch([...plain, ...plain.map((glob) => `${glob}/**`)], { dot: true })
  }
  const named = matcher(globs.filter((glob) => !glob.startsWith('!')))
  const spared = matcher(globs.flatMap((glob) => (glob.startsWith('!') ? glob.slice(1) : [])))
  return (path) => {
    const inside = cwd && path.startsWith(`${cwd}/`) ? path.slice(cwd.length + 1) : path
    if (isInstalled(path) || spared(path) || spared(inside)) return false
    return named(path) || named(inside) || isTestFile(path) || isInTestFolder(inside)
  }
}

/** What an import finds a file by, so that two files with the same answer could shadow each other. */
function moduleOf(path: string): string | undefined {
  const python = /^(.*?)(\/__init__)?\.(py|pyc|(cpython[^/.]*\.)?so)$/.exec(path)
  if (python) return `python ${python[1]}`
  const script = /^(.*?)(\/index)?\.[cm]?[jt]sx?$/.exec(path)
  return script ? `script ${script[1]}` : undefined
}

/** Gives the test of whether a file would be imported in place of one of these, or of its folder. */
export function shadowMatcher(tests: string[]): (path: string) => boolean {
  const packages = tests
    .filter((path) => path.endsWith('.py'))
    .flatMap(parentsOf)
    .filter((folder) => TEST_FOLDER.test(folder))
  const modules = new Set([...tests, ...packages.map((folder) => `${folder}.py`)].map(moduleOf))
  modules.delete(undefined)
  return (path) => modules.has(moduleOf(path))
}
