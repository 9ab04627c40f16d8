import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { onTestFinished } from 'vitest'
import { readTree } from '../../src/base/files/disk.ts'
import { removeFolder } from '../../src/parts/sandbox/scratch.ts'
import { getBlob } from '../../src/store/blobs.ts'
import { openSqlite } from '../../src/store/sqlite.ts'

export const repository = join(import.meta.dirname, '../..')

export function writeFiles(root, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    writeFileSync(join(root, path), content)
  }
}

/** A folder with these files, removed when the test ends. A concurrent test gives its context. */
export function folder(files = {}, test = { onTestFinished }) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'trials-test-')))
  test.onTestFinished(() => removeFolder(root))
  writeFiles(root, files)
  return root
}

/** Whether a project's store or cache has this text, in its raw bytes or in a packed blob. */
export async function storeHolds(root, text) {
  const store = await openSqlite(join(root, '.trials/trials.db'))
  const hashes = await store.db.selectFrom('blobs').select('hash').execute()
  const blobs = await Promise.all(hashes.map(({ hash }) => getBlob(store.db, hash)))
  await store.close()
  const files = [...readTree(join(root, '.trials')).values()].map(({ bytes }) => bytes)
  return [...blobs, ...files].some((bytes) => bytes?.includes(text))
}
