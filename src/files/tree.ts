import { isDeepStrictEqual } from 'node:util'
import { hashBytes, hashData } from '../hash.ts'

export type Entry =
  | { type: 'file'; bytes: Buffer; hash: string; executable: boolean }
  | { type: 'link'; target: string }
  | { type: 'folder' }

/**
 * A folder's contents in memory, by relative path with `/`. Only empty folders need an entry, and
 * no path lies below a file or link, so writing a tree out never follows a link.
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

/** Lays `top` over `base`. Whatever of `base` is in the way goes, be it a file or a folder. */
export function overlay(base: Tree, top: Tree): Tree {
  const folders = new Set([...top.keys()].flatMap(parentsOf))
  const covers = (path: string) => top.has(path) && top.get(path)?.type !== 'folder'
  const kept = [...base].filter(([path]) => !folders.has(path) && !parentsOf(path).some(covers))
  return new Map([...kept, ...top])
}

/** Makes `contents` all that `base` has at `folder`. */
export function replaceFolder(base: Tree, folder: string, contents: Tree): Tree {
  const kept = [...base].filter(([path]) => !`${path}/`.startsWith(`${folder}/`))
  const moved = [...contents].map(([path, entry]) => [`${folder}/${path}`, entry] as const)
  return overlay(new Map(kept), new Map(moved))
}

/** An entry without its bytes: what is compared, hashed and listed in the store. */
export type Listing =
  Exclude<Entry, { type: 'file' }> | { type: 'file'; hash: string; executable: boolean }

export function listing(entry: Entry): Listing {
  if (entry.type !== 'file') return entry
  return { type: 'file', hash: entry.hash, executable: entry.executable }
}

export function hashTree(tree: Tree): string {
  return hashData(Object.fromEntries([...tree].map(([path, entry]) => [path, listing(entry)])))
}

export function sameEntry(a: Entry, b: Entry | undefined): boolean {
  return b !== undefined && isDeepStrictEqual(listing(a), listing(b))
}

export function parentsOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map((slash) => path.slice(0, slash.index))
}
