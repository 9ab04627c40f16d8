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
import { Intake } from './intake.ts'
import { fileEntry, type Tree, TreeError } from './tree.ts'

/**
 * Reads a folder without following links. FIFOs, sockets, devices and names that aren't UTF-8
 * are left out. `unlock` lets it restore the read permissions that an agent took away.
 */
export function readTree(root: string, { unlock = false, intake = new Intake() } = {}): Tree {
  function allow(path: string, stats: Stats, bits: number): void {
    if (unlock && (stats.mode & bits) !== bits) chmodSync(path, stats.mode | bits)
  }

  function visit(relative: string): void {
    const path = join(root, relative)
    const stats = lstatSync(path)
    intake.admit(relative, stats.isFile() ? stats.size : 0)
    if (stats.isDirectory()) {
      allow(path, stats, 0o700)
      if (relative) intake.add(relative, { type: 'folder' })
      readdirSync(path, 'buffer')
        .filter((name) => isUtf8(name))
        .map((name) => (relative ? `${relative}/${name}` : String(name)))
        .filter((child) => intake.wants(child))
        .forEach(visit)
    } else if (!relative) {
      throw new TreeError('it is not a folder')
    } else if (stats.isSymbolicLink()) {
      intake.add(relative, { type: 'link', target: readlinkSync(path) })
    } else if (stats.isFile()) {
      allow(path, stats, 0o400)
      intake.add(relative, fileEntry(readFileSync(path), (stats.mode & 0o100) !== 0))
    }
  }

  try {
    visit('')
  } catch (error) {
    if (!['ENOENT', 'EACCES', 'ENAMETOOLONG', 'ELOOP'].includes(codeOf(error) ?? '')) throw error
    throw new TreeError(`it can't be read (${messageOf(error).slice(0, 200)})`)
  }
  return intake.finish()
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
