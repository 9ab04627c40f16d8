import { isUtf8 } from 'node:buffer'
import { chmodSync, lstatSync, readdirSync, readFileSync, readlinkSync, type Stats } from 'node:fs'
import { codeOf, messageOf } from '../errors.ts'
import { PERMISSION_BITS } from './attributes.ts'
import { Intake } from './intake.ts'
import type { Steps } from './steps.ts'
import { type Entry, fileEntry, type Tree, TreeError } from './tree.ts'

export interface ReadOptions {
  /** Lets it restore the read permissions that an agent took away. */
  unlock?: boolean
  intake?: Intake
  /** Whether a file, or a folder with all that it holds, is known to be as it was laid down. */
  isUntouched?(path: string, stats: () => Stats): boolean
}

/** Follows no link. FIFOs, sockets, devices and names that aren't UTF-8 are left out. */
export function* readFolder(root: string, options: ReadOptions = {}): Steps<Tree> {
  const { unlock = false, intake = new Intake(), isUntouched } = options
  const hardLinks = new Map<string, string>()

  function allow(path: string, stats: Stats, bits: number): void {
    if (unlock && (stats.mode & bits) !== bits) chmodSync(path, stats.mode | bits)
  }

  function firstName(relative: string, { nlink, dev, ino }: Stats): string | undefined {
    if (nlink < 2) return undefined
    const first = hardLinks.get(`${dev} ${ino}`)
    if (first === undefined) hardLinks.set(`${dev} ${ino}`, relative)
    return first
  }

  function* visit(relative: string): Steps<void> {
    yield
    const path = relative ? `${root}/${relative}` : root
    let known: Stats | undefined
    const statsOf = () => {
      known ??= lstatSync(path)
      return known
    }
    if (intake.isGiven(relative) && isUntouched?.(relative, statsOf)) return intake.keep(relative)
    const stats = statsOf()
    const add = (entry: Entry, sameAs?: string) => {
      const mtime = Math.round(stats.mtimeMs * 1000) / 1000
      intake.add(relative, entry, { mode: stats.mode & PERMISSION_BITS, mtime, sameAs })
    }
    intake.admit(relative, stats.isFile() ? stats.size : 0)
    if (stats.isDirectory()) {
      allow(path, stats, 0o700)
      if (relative) add({ type: 'folder' })
      for (const name of readdirSync(path, 'buffer').filter((name) => isUtf8(name))) {
        const child = relative ? `${relative}/${name}` : String(name)
        if (intake.wants(child)) yield* visit(child)
      }
    } else if (!relative) {
      throw new TreeError('it is not a folder')
    } else if (stats.isSymbolicLink()) {
      add({ type: 'link', target: readlinkSync(path) })
    } else if (stats.isFile()) {
      allow(path, stats, 0o400)
      add(fileEntry(readFileSync(path), (stats.mode & 0o100) !== 0), firstName(relative, stats))
    }
  }

  try {
    yield* visit('')
  } catch (error) {
    if (!['ENOENT', 'EACCES', 'ENAMETOOLONG', 'ELOOP'].includes(codeOf(error) ?? '')) throw error
    throw new TreeError(`it can't be read (${messageOf(error).slice(0, 200)})`)
  }
  return intake.finish()
}
