import { createHash } from 'node:crypto'
import {
  createReadStream,
  existsSync,
  lstatSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  type Stats,
} from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { messageOf, SetupError } from '../errors.ts'
import { hashData } from '../hash.ts'
import { isWithin, resolveUserPath } from './paths.ts'

const MAX_FILES = 500_000
// They change without the program changing.
const UNWATCHED = new Set(['.git', '__pycache__', '.DS_Store'])

interface Mount {
  given: string
  path: string
  hash: string
  stamp: string
}

/** The user's own files that a sandbox shows, known by their contents. */
export class Mounts {
  readonly #mounts: Mount[]

  private constructor(mounts: Mount[]) {
    this.#mounts = mounts
  }

  /** A `SetupError` from here continues "…, but ". */
  static async read(root: string, paths: string[]): Promise<Mounts> {
    const mounts: Mount[] = []
    for (const given of paths) {
      const path = resolveUserPath(root, given)
      if (!existsSync(path)) {
        throw new SetupError(`there is nothing at ${path}. Build it, or correct "${given}".`)
      }
      const real = realpathSync(path)
      if ([root, homedir()].some((own) => existsSync(own) && isWithin(realpathSync(own), real))) {
        throw new SetupError(
          `"${given}" holds your project or home folder, which no agent may see. Mount only what the program needs, such as its dist and node_modules.`,
        )
      }
      try {
        const files = listFiles(real)
        mounts.push({ given, path, hash: await hashFiles(real, files), stamp: stampOf(files) })
      } catch (error) {
        throw new SetupError(`"${given}" can't be read: ${messageOf(error)}.`)
      }
    }
    return new Mounts(mounts)
  }

  get paths(): string[] {
    return this.#mounts.map(({ path }) => path)
  }

  get hashes(): string[] {
    return this.#mounts.map(({ hash }) => hash)
  }

  /** For a fingerprint, which must not change when a folder moves. */
  withoutPaths<Data>(data: Data): Data {
    const longestFirst = this.paths.toSorted((a, b) => b.length - a.length)
    const replace = (text: string) =>
      longestFirst.reduce(
        (t, path) => t.replaceAll(path, `<mount ${this.paths.indexOf(path)}>`),
        text,
      )
    return JSON.parse(JSON.stringify(data), (_, value) =>
      typeof value === 'string' ? replace(value) : value,
    )
  }

  /** Throws if one has changed, since a trial would then be stored under the old fingerprint. */
  async confirm(): Promise<void> {
    for (const mount of this.#mounts) {
      if (await isUnchanged(mount).catch(() => false)) continue
      throw new SetupError(`${mount.given} changed during the run. Run again once it is built.`)
    }
  }
}

type Files = [relative: string, stats: Stats][]

async function isUnchanged(mount: Mount): Promise<boolean> {
  const real = realpathSync(mount.path)
  const files = listFiles(real)
  if (stampOf(files) === mount.stamp) return true
  if ((await hashFiles(real, files)) !== mount.hash) return false
  mount.stamp = stampOf(files)
  return true
}

function listFiles(root: string): Files {
  const files: Files = []
  function visit(relative: string): void {
    const stats = lstatSync(join(root, relative))
    if (stats.isFile() || stats.isSymbolicLink()) files.push([relative, stats])
    if (files.length > MAX_FILES) throw new Error(`it has more than ${MAX_FILES} files`)
    if (!stats.isDirectory()) return
    const names = readdirSync(join(root, relative)).filter((name) => !UNWATCHED.has(name))
    for (const name of names.sort()) visit(join(relative, name))
  }
  visit('')
  return files
}

function stampOf(files: Files): string {
  return hashData(files.map(([path, { size, ctimeMs, ino }]) => [path, size, ctimeMs, ino]))
}

async function hashFiles(root: string, files: Files): Promise<string> {
  const hash = createHash('sha256')
  for (const [relative, stats] of files) {
    const path = join(root, relative)
    const link = stats.isSymbolicLink() && readlinkSync(path)
    hash.update(JSON.stringify([relative, link || [stats.size, stats.mode & 0o100]]))
    if (!link) for await (const chunk of createReadStream(path)) hash.update(chunk)
  }
  return hash.digest('hex')
}
