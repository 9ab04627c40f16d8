import {
  chmodSync,
  linkSync,
  lstatSync,
  lutimesSync,
  mkdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { modeOf, newestTime } from './attributes.ts'
import type { Steps } from './steps.ts'
import { type Entry, parentsOf, type Tree } from './tree.ts'

/** Lays a tree over whatever the folder holds. It replaces a link in its way, and follows none. */
export function* writeFolder(root: string, tree: Tree): Steps<void> {
  const newest = newestTime(tree)
  // A folder that was made here is empty, so nothing in it can be in the way.
  const isNew = new Map([['', mkdirSync(root, { recursive: true }) !== undefined]])
  const hardLinks = new Map<string, string>()
  const isVacant = (relative: string) => isNew.get(parentsOf(relative).at(-1) ?? '')
  const clear = (relative: string) => {
    if (!isVacant(relative)) rmSync(`${root}/${relative}`, { recursive: true, force: true })
  }

  function makeFolder(relative: string): void {
    if (isNew.has(relative)) return
    const path = `${root}/${relative}`
    const exists = !isVacant(relative) && lstatSync(path, { throwIfNoEntry: false })?.isDirectory()
    if (!exists) {
      clear(relative)
      mkdirSync(path)
    }
    isNew.set(relative, !exists)
  }

  for (const [relative, entry] of tree) {
    yield
    const path = `${root}/${relative}`
    if (entry.type === 'absent') {
      const reachable = parentsOf(relative).every((parent) => isRealFolder(`${root}/${parent}`))
      if (reachable) clear(relative)
      continue
    }
    parentsOf(relative).forEach(makeFolder)
    if (entry.type === 'folder') {
      makeFolder(relative)
      continue
    }
    clear(relative)
    if (entry.type === 'link') symlinkSync(entry.target, path)
    else {
      const file = `${entry.hash} ${entry.sameAs ?? relative}`
      const twin = hardLinks.get(file)
      if (twin) linkSync(twin, path)
      else writeFileSync(path, entry.bytes, { mode: modeOf(entry), flag: 'wx' })
      hardLinks.set(file, path)
    }
    if (newest !== undefined) setAttributes(path, entry, newest)
  }
  if (newest === undefined) return
  // Writing in a folder changes its time, and its mode may forbid that, so the innermost go first.
  const folders = [...tree].filter(([, { type }]) => type === 'folder')
  for (const [relative, entry] of folders.sort(([a], [b]) => b.length - a.length)) {
    yield
    setAttributes(`${root}/${relative}`, entry, newest)
  }
}

export function setAttributes(path: string, entry: Entry, newest = Date.now()): void {
  const seconds = (entry.mtime ?? newest) / 1000
  // Node takes a negative time to mean now, unless it comes as a date.
  const time = seconds < 0 ? new Date(seconds * 1000) : seconds
  lutimesSync(path, time, time)
  if (entry.type !== 'link') chmodSync(path, modeOf(entry))
}

const isRealFolder = (path: string) => lstatSync(path, { throwIfNoEntry: false })?.isDirectory()
