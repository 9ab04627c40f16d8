import { posix } from 'node:path'
import { Readable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { extract, pack } from 'tar-stream'
import { Intake } from './intake.ts'
import { staysInside } from './paths.ts'
import { fileEntry, parentsOf, type Tree } from './tree.ts'

type Ownership = (path: string) => { uid?: number; gid?: number; mode?: number }

/** A tar archive of a tree, made as it is read. Every folder has an entry, so it gets an owner. */
export function packTree(tree: Tree, ownership: Ownership = () => ({})): Readable {
  const archive = pack()
  const put = (header: Parameters<typeof archive.entry>[0], bytes: Buffer = Buffer.alloc(0)) =>
    new Promise<void>((resolve, reject) => {
      archive.entry({ ...header, ...ownership(header.name) }, bytes, (error) =>
        error ? reject(error) : resolve(),
      )
    })

  async function fill(): Promise<void> {
    const folders = new Set<string>()
    for (const [name, entry] of tree) {
      for (const folder of [...parentsOf(name), ...(entry.type === 'folder' ? [name] : [])]) {
        if (!folders.has(folder)) await put({ name: folder, type: 'directory', mode: 0o755 })
        folders.add(folder)
      }
      if (entry.type === 'link') await put({ name, type: 'symlink', linkname: entry.target })
      if (entry.type === 'file') {
        await put({ name, mode: entry.executable ? 0o755 : 0o644 }, entry.bytes)
      }
    }
    archive.finalize()
  }
  fill().catch((error) => archive.destroy(error))
  return Readable.from(archive, { objectMode: false })
}

/**
 * Reads an archive that an agent may have shaped. It leaves out what `readTree` does, and any path
 * that leads outside. `strip` leading folders go from each name. Rejects with a `TreeError` past the
 * intake's limits, and with another error for a broken archive.
 */
export async function unpackTree(
  source: AsyncIterable<Uint8Array>,
  intake = new Intake(),
  strip = 0,
): Promise<Tree> {
  const pathOf = (name: string) =>
    posix.normalize(name).replace(/\/$/, '').split('/').slice(strip).join('/')
  const input = Readable.from(source, { objectMode: false })
  const archive = extract()
  input.on('error', (error) => archive.destroy(error))
  input.pipe(archive as unknown as NodeJS.WritableStream)
  try {
    for await (const content of archive) {
      const { name, type, size, mode, linkname } = content.header
      const path = pathOf(name)
      const wanted = staysInside(path) && !path.includes('\uFFFD') && intake.wants(path)
      const twin = type === 'link' && linkname ? intake.find(pathOf(linkname)) : undefined
      if (wanted) intake.admit(path, size)
      if (wanted && type === 'file') {
        const bytes = await buffer(content as AsyncIterable<Uint8Array>)
        intake.add(path, fileEntry(bytes, (mode & 0o100) !== 0))
        continue
      }
      content.resume()
      if (!wanted) continue
      if (type === 'directory') intake.add(path, { type: 'folder' })
      if (type === 'symlink' && linkname) intake.add(path, { type: 'link', target: linkname })
      if (twin) intake.add(path, twin)
    }
  } finally {
    input.destroy()
  }
  return intake.finish()
}
