import { type Entry, type Listing, listing, type Tree } from '../base/files/tree.ts'
import { hashBytes } from '../base/hash.ts'
import type { Database } from './tables.ts'
import { keepFirst } from './transact.ts'

const HASHES_PER_QUERY = 500

/** Stores bytes once, however many trials hold them, and gives their hash. */
export async function putBlob(
  db: Database,
  content: string | Buffer,
  hash = hashBytes(content),
): Promise<string> {
  const known = await db.selectFrom('blobs').select('hash').where('hash', '=', hash).execute()
  if (known.length === 0) {
    const bytes = typeof content === 'string' ? Buffer.from(content) : content
    await db.insertInto('blobs').values({ hash, bytes }).onConflict(keepFirst).execute()
  }
  return hash
}

export async function getBlob(db: Database, hash: string): Promise<Buffer> {
  const query = db.selectFrom('blobs').select('bytes').where('hash', '=', hash)
  // libsql gives an ArrayBuffer.
  return Buffer.from((await query.executeTakeFirstOrThrow()).bytes)
}

export async function putTree(db: Database, tree: Tree): Promise<string> {
  const files = [...tree.values()].filter((entry) => entry.type === 'file')
  // Most of a repository's files are stored already, so they are looked up together.
  for (let at = 0; at < files.length; at += HASHES_PER_QUERY) {
    const some = new Map(files.slice(at, at + HASHES_PER_QUERY).map((file) => [file.hash, file]))
    const query = db
      .selectFrom('blobs')
      .select('hash')
      .where('hash', 'in', [...some.keys()])
    for (const { hash } of await query.execute()) some.delete(hash)
    for (const [hash, { bytes }] of some) {
      await db.insertInto('blobs').values({ hash, bytes }).onConflict(keepFirst).execute()
    }
  }
  return putBlob(db, JSON.stringify([...tree].map(([path, entry]) => [path, listing(entry)])))
}

export async function getListing(db: Database, hash: string): Promise<[string, Listing][]> {
  return JSON.parse(String(await getBlob(db, hash)))
}

/** One file of a stored tree. Null where that path is no file. */
export async function getFile(db: Database, tree: string, path: string): Promise<Buffer | null> {
  const entry = new Map(await getListing(db, tree)).get(path)
  return entry?.type === 'file' ? getBlob(db, entry.hash) : null
}

export async function getTree(db: Database, hash: string): Promise<Tree> {
  const tree = new Map<string, Entry>()
  for (const [path, entry] of await getListing(db, hash)) {
    tree.set(
      path,
      entry.type === 'file' ? { ...entry, bytes: await getBlob(db, entry.hash) } : entry,
    )
  }
  return tree
}
