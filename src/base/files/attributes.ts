// The permissions and modification times of a tree's entries.
import type { Entry, Tree } from './tree.ts'

/** The time of every starter file. It is fixed, so that stored work is always newer. */
export const STARTER_TIME = Date.UTC(2024, 0, 1)
export const PERMISSION_BITS = 0o1777
// Node sets a time to the microsecond, from a number that is no more exact than that.
const SAME_TIME_MS = 0.002

export function modeOf(entry: Entry): number {
  return entry.mode ?? (entry.type === 'file' && !entry.executable ? 0o644 : 0o755)
}

export function sameTime(a: Entry, b: Entry): boolean {
  return Math.abs((a.mtime ?? Number.NaN) - (b.mtime ?? Number.NaN)) < SAME_TIME_MS
}

/** The time for the entries that have none, after all others. Undefined where no entry has one. */
export function newestTime(tree: Tree): number | undefined {
  let latest: number | undefined
  for (const { mtime } of tree.values()) {
    if (mtime !== undefined && (latest === undefined || mtime > latest)) latest = mtime
  }
  return latest === undefined ? undefined : Math.max(Date.now(), latest + 1)
}

/** Gives the tree's files the times that `timeOf` chooses. */
export function withTimes(tree: Tree, timeOf: (entry: Entry) => number | undefined): Tree {
  return new Map([...tree].map(([path, entry]) => [path, { ...entry, mtime: timeOf(entry) }]))
}

export const asStarter = (tree: Tree) => withTimes(tree, () => STARTER_TIME)
