// Tells which installed files are a test runner's. Those stay the setup's, whatever an agent does.
import { posix } from 'node:path'
import { type Entry, parentsOf, type Tree, textAt } from '../../../base/files/tree.ts'
import { parseJson } from '../../../base/lines.ts'

const NODE_RUNNERS =
  'vitest|@vitest/[^/]+|vite|jest|jest-[^/]+|@jest/[^/]+|ts-jest|babel-jest|expect|mocha|chai|should|tsx|ts-node|ava|tap|tape|uvu|jasmine'
// Only a copy that the project's own files can load, and not one inside another package.
const NODE_RUNNER = new RegExp(
  `^((?:(?!node_modules/)[^/]+/)*node_modules/(?:${NODE_RUNNERS}))(/|\\.js$|$)`,
)
// A runner trusts what it finds in its caches.
const NODE_CACHE = /(^|\/)node_modules\/(\.cache|\.vite[^/]*|\.bin\/(node|sh|bash|env))(\/|$)/
const NODE_LAUNCHER = /(^|\/)node_modules\/\.bin\//
const PYTEST_OWN = /^(pytest|pluggy|iniconfig|packaging|pygments|exceptiongroup|tomli)-/i
// A file that has a package's name, with any ending, is imported in its place.
const MODULE = /^(.*site-packages\/[^/.]+)|^(.*node_modules\/.+)\.(js|json|node)$/

/**
 * Gives the test of whether an agent's change to what the setup installed must be undone.
 * `command` is what runs the tests, where a task has its own. The packages that it names count too.
 */
export function runnerFileMatcher(
  installed: Tree,
  command: string,
): (path: string, entry: Entry) => boolean {
  const owned = new Set([...nodeRunnerPaths(installed, command), ...pytestPaths(installed)])
  const holding = new Set([...owned].filter((path) => installed.has(path)).flatMap(parentsOf))
  const virtualenvs = virtualenvsIn(installed)
  const startsVirtualenv = (path: string) =>
    virtualenvs.some((root) => path === `${root}/pyvenv.cfg` || path.startsWith(`${root}/bin/`))
  const isLauncher = (path: string) => NODE_LAUNCHER.test(path) || startsVirtualenv(path)
  const isOwned = (path: string) =>
    [...parentsOf(path), path, ...(MODULE.exec(path)?.slice(1, 3) ?? [])].some((at) =>
      owned.has(at),
    )
  return (path, entry) =>
    isOwned(path) ||
    isPythonHook(path, entry) ||
    NODE_CACHE.test(path) ||
    (owned.size > 0 && NODE_RUNNER.test(path)) ||
    (installed.has(path) && isLauncher(path)) ||
    (entry.type !== 'folder' && holding.has(path))
}

/** Whether Python or pytest would run the file before any test asks for it. */
function isPythonHook(path: string, entry: Entry): boolean {
  const name = /site-packages\/(.+)/.exec(path)?.[1] ?? ''
  const has = (pattern: RegExp) => entry.type !== 'file' || pattern.test(entry.bytes.toString())
  if (/^[^/]+\.pth$/.test(name)) return has(/^import[ \t]/m)
  if (/^[^/]+\/entry_points\.txt$/.test(name)) return has(/\[pytest11\]/)
  return /^(site|user)customize\b/.test(name)
}

/** The runners' packages with all that they load, and every place that Node would look in first. */
function nodeRunnerPaths(installed: Tree, command: string): Set<string> {
  const paths = new Set<string>()
  function visit(place: string): void {
    if (paths.has(place)) return
    paths.add(place)
    const entry = installed.get(place)
    if (entry?.type === 'link') {
      const target = posix.join(posix.dirname(place), entry.target)
      // A link to one of the repository's own packages leads to the agent's work.
      if (target.includes('node_modules/')) visit(target)
      return
    }
    const manifest = Object(parseJson(textAt(installed, `${place}/package.json`) ?? ''))
    for (const name of Object.keys({
      ...manifest.dependencies,
      ...manifest.optionalDependencies,
    })) {
      const places = [place, ...parentsOf(place).reverse(), '']
        .filter((folder) => posix.basename(folder) !== 'node_modules')
        .map((folder) => posix.join(folder, 'node_modules', name))
      const found = places.findIndex((candidate) => installed.has(candidate))
      for (const empty of places.slice(0, Math.max(0, found))) paths.add(empty)
      if (found >= 0) visit(places[found] as string)
    }
  }
  for (const path of installed.keys()) if (NODE_RUNNER.exec(path)?.[1] === path) visit(path)
  const programs = (command.match(/[\w.-]+/g) ?? []).flatMap((word) => {
    const launcher = installed.get(`node_modules/.bin/${word}`)
    if (!launcher) return []
    return launcher.type === 'link'
      ? posix.join('node_modules/.bin', launcher.target)
      : `node_modules/${word}`
  })
  const named =
    [command, ...programs].join(' ').match(/node_modules\/(@[\w.-]+\/)?\w[\w.-]*/g) ?? []
  for (const path of named) if (installed.has(path)) visit(path)
  return paths
}

/** The modules of pytest and of its plugins, without their endings. */
function pytestPaths(installed: Tree): string[] {
  return [...installed.keys()].flatMap((path) => {
    const [, folder, name = ''] = /^(.*site-packages)\/([^/]+\.dist-info)$/.exec(path) ?? []
    if (!folder) return []
    const isPlugin = textAt(installed, `${path}/entry_points.txt`)?.includes('[pytest11]')
    if (!isPlugin && !PYTEST_OWN.test(name)) return []
    const modules = textAt(installed, `${path}/RECORD`)?.match(/^\w+(?=\/|\.py,)/gm) ?? []
    return [path, ...modules.map((module) => `${folder}/${module}`)]
  })
}

export const virtualenvsIn = (tree: Tree) =>
  [...tree.keys()].flatMap((path) => /^(.+)\/pyvenv\.cfg$/.exec(path)?.[1] ?? [])
