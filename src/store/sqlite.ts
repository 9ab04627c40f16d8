import { dirname } from 'node:path'
import { Kysely, type SqliteDatabase, SqliteDialect } from 'kysely'
import Sqlite from 'libsql'
import { codeOf, messageOf, SetupError } from '../errors.ts'
import { makeStoreFolder } from './location.ts'
import { migrate } from './migrations.ts'
import type { Store, Tables } from './tables.ts'

export async function openSqlite(file: string): Promise<Store> {
  let connection: Sqlite.Database | undefined
  try {
    makeStoreFolder(dirname(file))
    connection = new Sqlite(file)
    connection.exec('PRAGMA busy_timeout = 10000; PRAGMA foreign_keys = ON')
    const database = connection as unknown as SqliteDatabase
    const db = new Kysely<Tables>({ dialect: new SqliteDialect({ database }) })
    await migrate(db, file)
    // FULL, because a commit that a power cut takes back is a trial paid for twice.
    connection.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL')
    return withLock(db, `${file}.lock`)
  } catch (error) {
    connection?.close()
    if (error instanceof SetupError) throw error
    throw new SetupError(
      `The store ${file} can't be opened: ${messageOf(error)}. Check that its folder can be written to; if the file is damaged, move it aside.`,
    )
  }
}

/** An open transaction on a second file is a lock that the system drops when we die. */
function withLock(db: Store['db'], lockFile: string): Store {
  let lock: Sqlite.Database | undefined
  function release(): void {
    lock?.exec('ROLLBACK')
    lock?.close()
    lock = undefined
  }
  return {
    db,
    release,
    async claim() {
      const candidate = new Sqlite(lockFile)
      try {
        candidate.exec('PRAGMA busy_timeout = 500; PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE')
        lock = candidate
        return true
      } catch (error) {
        candidate.close()
        if (codeOf(error) === 'SQLITE_BUSY') return false
        throw error
      }
    },
    async close() {
      await db.destroy()
      release()
    },
  }
}
