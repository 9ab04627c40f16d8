// Keeps the result of a task's setup on disk. It can hold gigabytes, so bytes are read on demand.
import {
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { writeTree } from '../../../base/files/disk.ts'
import {
  type Entry,
  filterTree,
  type Listing,
  listing,
  type Tree,
} from '../../../base/files/tree.ts'
import { setAttributes } from '../../../base/files/write-folder.ts'
import type { Layer } from '../../../parts/sandbox/sandbox.ts'
import { removeFolder } from '../../../parts/sandbox/scratch.ts'
import type { SetupParts } from './parts.ts'

const INDEX = 'index.json'
// Test runners, linters and watchers all stay out of a folder of this name.
const FILES = 'node_modules'
const DRAFT = 'draft-'
const ABANDONED_MS = 24 * 3600 * 1000

export interface SetupResult {
  /** What is written into each workspace, deletions of starter files included. */
  loose: Tree
  workspace: Layer
  home: Layer
}

/** A file, by where its bytes are below `FILES`. */
type Place = { at: string; size: number }
type Indexed = Listing & Partial<Place>
type Index = Record<keyof SetupParts, { folder: boolean; entries: [string, Indexed][] }>

/** Takes an entry's bytes out of memory. */
export type StoreInCache = (entry: Entry) => Entry & Partial<Place>

/** Reads a setup's cached result, and gives undefined where that is absent or damaged. */
export function readResult(folder: string, key: string): SetupResult | undefined {
  const files = join(folder, key, FILES)
  try {
    const index = JSON.parse(readFileSync(join(folder, key, INDEX), 'utf8')) as Index
    const layer = (name: keyof SetupParts): Layer => ({
      tree: new Map(index[name].entries.map(([path, entry]) => [path, checked(files, entry)])),
      folder: index[name].folder ? join(files, name) : undefined,
    })
    return { loose: layer('loose').tree, workspace: layer('workspace'), home: layer('home') }
  } catch {
    return undefined
  }
}

/**
 * Stores what `gather` finds, in place of the folder's earlier results. It must pass each entry
 * through `hold`. The parts that `asFolder` picks are laid out as they are in a sandbox.
 */
export async function writeResult(
  folder: string,
  key: string,
  gather: (store: StoreInCache) => Promise<SetupParts>,
  asFolder: (tree: Tree) => boolean,
): Promise<void> {
  mkdirSync(folder, { recursive: true })
  const draft = mkdtempSync(join(folder, DRAFT))
  const files = join(draft, FILES)
  let serial = 0
  try {
    mkdirSync(files)
    const parts = await gather((entry) => {
      if (entry.type !== 'file') return entry
      const place = { at: String(serial++), size: entry.bytes.length }
      writeFileSync(join(files, place.at), entry.bytes)
      // The parts copy their entries, which must not read the bytes.
      return { ...entry, ...place, bytes: Buffer.alloc(0) }
    })
    const index = Object.entries(parts).map(([name, tree]) => {
      const laidOut = name !== 'loose' && asFolder(tree)
      if (laidOut) layOut(files, name, tree)
      const entries = [...tree].map(([path, entry]) => {
        const { at, size } = entry as Partial<Place>
        return [path, { ...listing(entry), size, at: at && laidOut ? join(name, path) : at }]
      })
      return [name, { folder: laidOut, entries }]
    })
    writeFileSync(join(draft, INDEX), JSON.stringify(Object.fromEntries(index)))
    // Another process may have finished first, and be using its result.
    if (readResult(folder, key)) return
    for (const name of readdirSync(folder).filter((name) => !isLiveDraft(folder, name))) {
      await removeFolder(join(folder, name), { large: true })
    }
    if (!existsSync(join(folder, key))) renameSync(draft, join(folder, key))
  } finally {
    await removeFolder(draft)
  }
}

function layOut(files: string, name: string, tree: Tree): void {
  for (const [path, entry] of tree) {
    const { at } = entry as Partial<Place>
    if (!at) continue
    const target = join(files, name, path)
    mkdirSync(dirname(target), { recursive: true })
    renameSync(join(files, at), target)
    setAttributes(target, entry)
  }
  writeTree(
    join(files, name),
    filterTree(tree, (_, { type }) => type !== 'file'),
  )
}

function isLiveDraft(folder: string, name: string): boolean {
  const stats = name.startsWith(DRAFT) && lstatSync(join(folder, name), { throwIfNoEntry: false })
  return Boolean(stats && Date.now() - stats.mtimeMs < ABANDONED_MS)
}

function checked(files: string, { at = '', size, ...entry }: Indexed): Entry {
  if (entry.type !== 'file') return entry
  const path = `${files}/${at}`
  if (lstatSync(path).size !== size) throw new Error(`${path} is damaged`)
  return {
    ...entry,
    get bytes() {
      return readFileSync(path)
    },
  }
}
