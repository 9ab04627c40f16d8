// Divides what a setup left into what is written into each sandbox and what they share.
import { STARTER_TIME, withTimes } from '../../../base/files/attributes.ts'
import { childrenIn } from '../../../base/files/intake.ts'
import {
  type Entry,
  filterTree,
  isAtOrBelow,
  parentsOf,
  type Tree,
} from '../../../base/files/tree.ts'

/** Where the setup's HOME is put, so that it leaves the sandbox with the workspace. */
export const HOME_COPY = '.trials-home'

// Up to here, writing files is quicker than mounting them.
const LOOSE_ENTRIES = 300
const LOOSE_BYTES = 16 * 2 ** 20

export type SetupParts = Record<'loose' | 'workspace' | 'home', Tree>

const sizeOf = (entry: Entry) => Number(Object(entry).size ?? 0)

export function isLarge(tree: Tree): boolean {
  const bytes = [...tree.values()].reduce((sum, entry) => sum + sizeOf(entry), 0)
  return tree.size > LOOSE_ENTRIES || bytes > LOOSE_BYTES
}

/** Small folders stay loose, since a program can't rename a folder that an overlay provides. */
export function partsOf(left: Tree, starter: Tree): SetupParts {
  const all = inOrderAfterStarter(left)
  const starterFolders = childrenIn(starter)
  const loose = new Map<string, Entry>()
  const home = new Map<string, Entry>()
  const added = new Map<string, Map<string, Entry>>()
  for (const [path, entry] of all) {
    const top = [...parentsOf(path), path].find((folder) => !starterFolders.has(folder))
    if (isAtOrBelow(path, HOME_COPY)) home.set(path.slice(HOME_COPY.length + 1), entry)
    else if (top === undefined || starter.has(top) || entry.type === 'absent')
      loose.set(path, entry)
    else added.set(top, (added.get(top) ?? new Map()).set(path, entry))
  }
  home.delete('')
  let small: Tree = new Map()
  for (const group of [...added.values()].sort((a, b) => a.size - b.size)) {
    if (small.size + group.size > LOOSE_ENTRIES) break
    const more = new Map([...small, ...group])
    if (!isLarge(more)) small = more
  }
  const isShared = (path: string) =>
    !loose.has(path) && !small.has(path) && !isAtOrBelow(path, HOME_COPY)
  return { loose: new Map([...loose, ...small]), workspace: filterTree(all, isShared), home }
}

/**
 * Keeps the order of the times, but puts them just after the starter's. Stored work is then newer
 * than any later run of the setup. They are whole seconds, which every archive can hold.
 */
function inOrderAfterStarter(tree: Tree): Tree {
  const times = [...new Set([...tree.values()].map(({ mtime = 0 }) => mtime))]
  const later = times.filter((time) => time > STARTER_TIME).sort((a, b) => a - b)
  const ranks = new Map(later.map((time, rank) => [time, STARTER_TIME + 1000 * (rank + 1)]))
  return withTimes(tree, ({ mtime }) =>
    mtime === undefined ? undefined : (ranks.get(mtime) ?? 1000 * Math.floor(mtime / 1000)),
  )
}
