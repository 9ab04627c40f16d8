import { posix } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { hashBytes, hashData } from '../hash.ts'

const MAX_LINKS = 8

/** What is known only of files that a sandbox has held. No hash or comparison covers it. */
export interface Attributes {
  /** Permission bits. */
  mode?: number
  /** The modification time in milliseconds. An entry without one is written as the newest. */
  mtime?: number
  /** An earlier path of the tree that is a hard link to the same file. */
  sameAs?: string
}

export type Entry = Attributes &
  (
    | { type: 'file'; bytes: Buffer; hash: string; executable: boolean }
    | { type: 'link'; target: string }
    | { type: 'folder' }
    /** Whatever lies under the tree at this path is deleted. */
    | { type: 'absent' }
  )

/**
 * A folder's contents in memory, by relative path with `/`. A folder needs an entry only if it is
 * empty or has attributes. Nothing lies below a file or link, so writing a tree follows no link.
 */
export type Tree = ReadonlyMap<string, Entry>

/** A folder that is too large to hold, or can't be read. */
export class TreeError extends Error {
  override name = 'TreeError'
}

export function fileEntry(content: string | Buffer, executable = false): Entry {
  const bytes = typeof content === 'string' ? Buffer.from(content) : content
  return { type: 'file', bytes, hash: hashBytes(bytes), executable }
}

/** Text that starts with `#!` becomes an executable. */
export function treeOf(files: Record<string, string | Buffer>): Tree {
  const entry = (content: string | Buffer) =>
    fileEntry(content, typeof content === 'string' && content.startsWith('#!'))
  return new Map(Object.entries(files).map(([path, content]) => [path, entry(content)]))
}

/** Lays each tree over those before it. Whatever is in the way goes, be it a file or a folder. */
export function overlay(base: Tree, ...tops: (Tree | undefined)[]): Tree {
  return tops.reduce<Tree>((below, top) => (top?.size ? overlayOne(below, top) : below), base)
}

function overlayOne(base: Tree, top: Tree): Tree {
  const folders = new Set([...present(top).keys()].flatMap(parentsOf))
  const covers = (path: string) => top.has(path) && top.get(path)?.type !== 'folder'
  const kept = [...base].filter(([path, { type, mode }]) => {
    const makesWay = folders.has(path) && (type !== 'folder' || mode === undefined)
    return !makesWay && !parentsOf(path).some(covers)
  })
  return new Map([...kept, ...top])
}

export function filterTree(tree: Tree, keep: (path: string, entry: Entry) => boolean): Tree {
  return new Map([...tree].filter(([path, entry]) => keep(path, entry)))
}

/** Changes the text of each file that `edit` gives another for. The rest keep their bytes. */
export function editTexts(tree: Tree, edit: (text: string) => string): Tree {
  const edited = (entry: Entry) => {
    if (entry.type !== 'file') return entry
    const text = entry.bytes.toString('latin1')
    return edit(text) === text
      ? entry
      : fileEntry(Buffer.from(edit(text), 'latin1'), entry.executable)
  }
  return new Map([...tree].map(([path, entry]) => [path, edited(entry)]))
}

/** A tree without its record of what was deleted. */
export const present = (tree: Tree) => filterTree(tree, (_, { type }) => type !== 'absent')

/** What must be laid over `before` to make `after`. */
export function changesBetween(before: Tree, after: Tree): Tree {
  const folders = new Set([...after.keys()].flatMap(parentsOf))
  const replaced = (path: string) => after.has(path) && after.get(path)?.type !== 'folder'
  const gone = [...before.keys()].filter(
    (path) => !after.has(path) && !folders.has(path) && !parentsOf(path).some(replaced),
  )
  return new Map([
    ...filterTree(after, (path, entry) => !sameEntry(entry, before.get(path))),
    ...gone.map((path): [string, Entry] => [path, { type: 'absent' }]),
  ])
}

/** Moves the tree's files below `folder`. */
export function movedInto(folder: string, tree: Tree): Tree {
  const moved = (entry: Entry) =>
    entry.sameAs ? { ...entry, sameAs: `${folder}/${entry.sameAs}` } : entry
  return new Map([...tree].map(([path, entry]) => [`${folder}/${path}`, moved(entry)]))
}

/** Makes `contents` all that `base` has at `folder`. */
export function replaceFolder(base: Tree, folder: string, contents: Tree): Tree {
  const kept = filterTree(base, (path) => !isAtOrBelow(path, folder))
  return overlay(kept, movedInto(folder, contents))
}

/** A file's text, behind any links inside the tree. Undefined where there is no such file. */
export function textAt(tree: Tree, path: string, links = 0): string | undefined {
  const entry = tree.get(path)
  if (entry?.type === 'file') return entry.bytes.toString()
  if (entry?.type !== 'link' || links > MAX_LINKS) return undefined
  return textAt(tree, posix.join(posix.dirname(path), entry.target), links + 1)
}

/** An entry without its bytes, as the store lists it. */
export type Listing = Attributes &
  (Exclude<Entry, { type: 'file' }> | { type: 'file'; hash: string; executable: boolean })

export function listing(entry: Entry): Listing {
  const { mode, mtime, sameAs } = entry
  return { ...contentOf(entry), mode, mtime, sameAs }
}

function contentOf(entry: Entry): Listing {
  const { type } = entry
  if (type === 'file') return { type, hash: entry.hash, executable: entry.executable }
  return type === 'link' ? { type, target: entry.target } : { type }
}

export function hashTree(tree: Tree): string {
  return hashData(Object.fromEntries([...tree].map(([path, entry]) => [path, contentOf(entry)])))
}

export function sameEntry(a: Entry, b: Entry | undefined): boolean {
  return b !== undefined && isDeepStrictEqual(contentOf(a), contentOf(b))
}

export const isAtOrBelow = (path: string, folder: string) => `${path}/`.startsWith(`${folder}/`)

/** The folders that hold a path, outermost first. */
export function parentsOf(path: string): string[] {
  const parents: string[] = []
  for (let at = path.indexOf('/'); at >= 0; at = path.indexOf('/', at + 1)) {
    parents.push(path.slice(0, at))
  }
  return parents
}
