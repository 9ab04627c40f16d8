import { posix } from 'node:path'
import { Readable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { extract, pack } from 'tar-stream'
import { modeOf, newestTime, PERMISSION_BITS } from './attributes.ts'
import { Intake } from './intake.ts'
import { staysInside } from './paths.ts'
import { type Entry, fileEntry, parentsOf, present, type Tree } from './tree.ts'

type Ownership = (path: string) => { uid?: number; gid?: number; mode?: number }

/** A tar archive of a tree, made as it is read. Every folder has an entry, so it gets an owner. */
export function packTree(tree: Tree, ownership: Ownership = () => ({})): Readable {
  const archive = pack()
  const newest = newestTime(tree)
  type Header = Parameters<typeof archive.entry>[0]
  const put = (header: Header, entry: Entry, bytes: Buffer = Buffer.alloc(0)) =>
    new Promise<void>((resolve, reject) => {
      const attributes = { mode: modeOf(entry), ...timeFields(entry.mtime ?? newest) }
      archive.entry({ ...header, ...attributes, ...ownership(header.name) }, bytes, (error) =>
        error ? reject(error) : resolve(),
      )
    })

  async function fill(): Promise<void> {
    const folders = new Set<string>()
    const hardLinks = new Map<string, string>()
    for (const [name, entry] of present(tree)) {
      for (const folder of [...parentsOf(name), ...(entry.type === 'folder' ? [name] : [])]) {
        if (folders.has(folder)) continue
        await put({ name: folder, type: 'directory' }, tree.get(folder) ?? { type: 'folder' })
        folders.add(folder)
      }
      if (entry.type === 'link') await put({ name, type: 'symlink', linkname: entry.target }, entry)
      if (entry.type !== 'file') continue
      const file = `${entry.hash} ${entry.sameAs ?? name}`
      const linkname = hardLinks.get(file)
      if (linkname) await put({ name, type: 'link', linkname }, entry)
      else await put({ name }, entry, entry.bytes)
      hardLinks.set(file, name)
    }
    archive.finalize()
  }
  fill().catch((error) => archive.destroy(error))
  return Readable.from(archive, { objectMode: false })
}

/** A plain header holds only whole seconds. */
function timeFields(ms: number | undefined) {
  if (ms === undefined) return {}
  const mtime = new Date(Math.max(0, ms))
  return ms % 1000 === 0 && ms >= 0 ? { mtime } : { mtime, pax: { mtime: (ms / 1000).toFixed(6) } }
}

export interface UnpackOptions {
  /** How many leading folders go from each name. */
  strip?: number
  /** Modification times in seconds, by path, where the archive has only whole ones. */
  times?: Map<string, number>
}

/**
 * Reads an archive that an agent may have shaped. It leaves out what `readTree` does, and any path
 * that leads outside. Rejects with a `TreeError` past the intake's limits, and with another error
 * for a broken archive.
 */
export async function unpackTree(
  source: AsyncIterable<Uint8Array>,
  intake = new Intake(),
  { strip = 0, times }: UnpackOptions = {},
): Promise<Tree> {
  const pathOf = (name: string) =>
    posix.normalize(name).replace(/\/$/, '').split('/').slice(strip).join('/')
  const input = Readable.from(source, { objectMode: false })
  const archive = extract()
  input.on('error', (error) => archive.destroy(error))
  input.pipe(archive as unknown as NodeJS.WritableStream)
  try {
    for await (const content of archive) {
      const { name, type, size, mode, mtime, linkname, pax } = content.header
      const path = pathOf(name)
      const wanted = staysInside(path) && !path.includes('\uFFFD') && intake.wants(path)
      const sameAs = type === 'link' && linkname ? pathOf(linkname) : undefined
      const seconds = Number(times?.get(path) ?? Object(pax).mtime) || mtime.getTime() / 1000
      const attributes = {
        mode: mode & PERMISSION_BITS,
        mtime: Math.round(seconds * 1e6) / 1000,
        sameAs,
      }
      const add = (entry: Entry | undefined) => entry && intake.add(path, entry, attributes)
      if (wanted) intake.admit(path, size)
      if (wanted && type === 'file') {
        add(fileEntry(await buffer(content as AsyncIterable<Uint8Array>), (mode & 0o100) !== 0))
        continue
      }
      content.resume()
      if (!wanted) continue
      if (type === 'directory') add({ type: 'folder' })
      if (type === 'symlink' && linkname) add({ type: 'link', target: linkname })
      if (sameAs !== undefined) add(intake.find(sameAs))
    }
  } finally {
    input.destroy()
  }
  return intake.finish()
}
