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
    const exists = !isVacant(relative) && isRealFolder(path)
    // A folder that a setup made read-only gets its mode back at the end.
    if (exists && tree.has(relative)) chmodSync(path, 0o700)
    else if (!exists) {
      clear(relative)
      mkdirSync(path)
    }
    isNew.set(relative, !exists)
  }

  const isReachable = (relative: string) =>
    parentsOf(relative).every((parent) => isRealFolder(`${root}/${parent}`))

  function writeFile(relative: string, entry: Entry & { type: 'file' }): void {
    const path = `${root}/${relative}`
    const file = `${entry.hash} ${entry.sameAs ?? relative}`
    const twin = hardLinks.get(file)
    clear(relative)
    if (twin) linkSync(twin, path)
    else writeFileSync(path, entry.bytes, { mode: modeOf(entry), flag: 'wx' })
    hardLinks.set(file, path)
    if (newest !== undefined) setAttributes(path, entry, newest)
  }

  for (const [relative, entry] of tree) {
    yield
    if (entry.type !== 'absent') parentsOf(relative).forEach(makeFolder)
    else if (isReachable(relative)) clear(relative)
    if (entry.type === 'folder') makeFolder(relative)
    if (entry.type === 'file') writeFile(relative, entry)
  }
  // Links come after files, so that none is written through even where two names mean one file.
  for (const [relative, entry] of tree) {
    if (entry.type !== 'link' || !isReachable(relative)) continue
    yield
    clear(relative)
    symlinkSync(entry.target, `${root}/${relative}`)
    setAttributes(`${root}/${relative}`, entry, newest)
  }
  // Writing in a folder changes its time, and its mode may forbid that, so the innermost go first.
  const folders = [...tree].filter(([, { type }]) => type === 'folder')
  for (const [relative, entry] of folders.sort(([a], [b]) => b.length - a.length)) {
    yield
    if (isReachable(`${relative}/`)) setAttributes(`${root}/${relative}`, entry, newest)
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
