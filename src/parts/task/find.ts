import { readdirSync } from 'node:fs'
import { basename, dirname, join, relative, resolve } from 'node:path'
import { globSync, isDynamicPattern } from 'tinyglobby'
import { SetupError } from '../../base/errors.ts'
import { isFolder } from '../../base/files/paths.ts'
import { closest } from '../../base/input/suggest.ts'

/** The folders that paths and globs from the project root name, each once. `!` leaves some out. */
export function findTasks(root: string, patterns: string[]): string[] {
  const named = (some: string[]) => new Set(some.flatMap((pattern) => expand(root, pattern)))
  const out = named(
    patterns.flatMap((pattern) => (pattern.startsWith('!') ? pattern.slice(1) : [])),
  )
  const all = [...named(patterns.filter((pattern) => !pattern.startsWith('!')))]
  const folders = all.filter((folder) => !out.has(folder))
  if (folders.length > 0) return folders
  throw new SetupError(`no task is left of ${patterns.join(', ')}. Name one without a "!".`)
}

function expand(root: string, pattern: string): string[] {
  const path = resolve(root, pattern)
  if (isFolder(path)) return [path]
  if (!isDynamicPattern(pattern)) {
    const siblings = isFolder(dirname(path)) ? readdirSync(dirname(path)) : []
    const near = closest(basename(path), siblings)
    const meant = near && join(dirname(path), near)
    const fix =
      meant && isFolder(meant)
        ? `Did you mean "${relative(root, meant)}"?`
        : `Give a folder's path from the project root, ${root}.`
    throw new SetupError(`there is no task folder "${pattern}". ${fix}`)
  }
  const options = { cwd: root, onlyDirectories: true, expandDirectories: false }
  const matches = globSync(pattern, { ...options, ignore: ['**/node_modules/**'] })
  if (matches.length === 0) {
    throw new SetupError(`no task folder matches "${pattern}". Globs start at ${root}.`)
  }
  return matches.sort().map((match) => resolve(root, match))
}
