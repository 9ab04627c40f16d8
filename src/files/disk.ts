import { isUtf8 } from 'node:buffer'
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  type Stats,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { codeOf, messageOf } from '../errors.ts'
import { type Entry, fileEntry, type Tree, TreeError } from './tree.ts'

const MAX_MEBIBYTES = 256
const MAX_ENTRIES = 50_000

// Running a task's tests by hand leaves these behind, which must not pass for an edit.
const LITTER = new Set(['__pycache__', '.pytest_cache', '.DS_Store'])

/**
 * Reads a folder without following links. FIFOs, sockets, devices and names that aren't UTF-8
 * are left out. `unlock` lets it restore the read permissions that an agent took away.
 */
export function readTree(root: string, { unlock = false } = {}): Tree {
  const tree = new Map<string, Entry>()
  let bytes = 0
  let entries = 0

  function allow(path: string, stats: Stats, bits: number): void {
    if (unlock && (stats.mode & bits) !== bits) chmodSync(path, stats.mode | bits)
  }

  function visit(relative: string): void {
    const path = join(root, relative)
    const stats = lstatSync(path)
    if (++entries > MAX_ENTRIES) {
      throw new TreeError(`it has more than ${MAX_ENTRIES.toLocaleString('en')} files`)
    }
    if (stats.isDirectory()) {
      allow(path, stats, 0o700)
      const names = readdirSync(path, 'buffer')
        .filter((name) => isUtf8(name))
        .map(String)
        .filter((name) => !LITTER.has(name))
      if (relative && names.length === 0) tree.set(relative, { type: 'folder' })
      for (const name of names.sort()) visit(relative ? `${relative}/${name}` : name)
    } else if (!relative) {
      throw new TreeError('it is not a folder')
    } else if (stats.isSymbolicLink()) {
      tree.set(relative, { type: 'link', target: readlinkSync(path) })
    } else if (stats.isFile()) {
      bytes += stats.size
      if (bytes > MAX_MEBIBYTES * 2 ** 20) {
        throw new TreeError(`it holds more than ${MAX_MEBIBYTES} MiB`)
      }
      allow(path, stats, 0o400)
      tree.set(relative, fileEntry(readFileSync(path), (stats.mode & 0o100) !== 0))
    }
  }

  try {
    visit('')
  } catch (error) {
    if (!['ENOENT', 'EACCES', 'ENAMETOOLONG', 'ELOOP'].includes(codeOf(error) ?? '')) throw error
    throw new TreeError(`it can't be read (${messageOf(error).slice(0, 200)})`)
  }
  return tree
}

/** Writes a tree into a folder that is new or empty. */
export function writeTree(root: string, tree: Tree): void {
  mkdirSync(root, { recursive: true })
  for (const [relative, entry] of tree) {
    const path = join(root, relative)
    mkdirSync(entry.type === 'folder' ? path : dirname(path), { recursive: true })
    if (entry.type === 'link') symlinkSync(entry.target, path)
    if (entry.type === 'file') {
      writeFileSync(path, entry.bytes, { mode: entry.executable ? 0o755 : 0o644, flag: 'wx' })
    }
  }
}
