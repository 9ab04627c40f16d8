import {
  closeSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import type { Entry, Listing, Tree } from '../files/tree.ts'

// A result can hold gigabytes, so its files' bytes stay in one file on disk until they are read.
const PACK = 'files'
const INDEX = 'index.json'

type Packed = Exclude<Listing, { type: 'file' }> | PackedFile
type PackedFile = Extract<Listing, { type: 'file' }> & { at: number; size: number }

/** Nothing where the result is absent or damaged. */
export function readResult(folder: string, key: string): Tree | undefined {
  const pack = join(folder, key, PACK)
  try {
    const index = readFileSync(join(folder, key, INDEX), 'utf8')
    const { size, entries } = JSON.parse(index) as { size: number; entries: [string, Packed][] }
    if (statSync(pack).size !== size) return undefined
    return new Map(entries.map(([path, entry]) => [path, unpacked(pack, entry)]))
  } catch {
    return undefined
  }
}

/**
 * Stores what `gather` finds, in place of the folder's earlier results. It must pass each entry
 * through `hold`.
 */
export async function writeResult(
  folder: string,
  key: string,
  gather: (hold: (entry: Entry) => Entry) => Promise<Tree>,
): Promise<void> {
  mkdirSync(folder, { recursive: true })
  const draft = mkdtempSync(join(folder, 'draft-'))
  const pack = join(draft, PACK)
  const fd = openSync(pack, 'w')
  const packed = new Map<Entry, Packed>()
  let size = 0
  try {
    const tree = await gather((entry) => {
      if (entry.type !== 'file') return entry
      const { bytes, ...listed } = entry
      writeFileSync(fd, bytes)
      const place = { ...listed, at: size, size: bytes.length }
      const held = unpacked(pack, place)
      packed.set(held, place)
      size += bytes.length
      return held
    })
    const entries = [...tree].map(([path, entry]) => [path, packed.get(entry) ?? entry])
    writeFileSync(join(draft, INDEX), JSON.stringify({ size, entries }))
    for (const old of readdirSync(folder).map((name) => join(folder, name))) {
      if (old !== draft) rmSync(old, { recursive: true, force: true })
    }
    renameSync(draft, join(folder, key))
  } finally {
    closeSync(fd)
    rmSync(draft, { recursive: true, force: true })
  }
}

function unpacked(pack: string, entry: Packed): Entry {
  if (entry.type !== 'file') return entry
  const { hash, executable, at, size } = entry
  return {
    type: 'file',
    hash,
    executable,
    get bytes() {
      const bytes = Buffer.alloc(size)
      const fd = openSync(pack, 'r')
      try {
        if (readSync(fd, bytes, 0, size, at) < size) throw new Error(`${pack} is cut short`)
        return bytes
      } finally {
        closeSync(fd)
      }
    },
  }
}
