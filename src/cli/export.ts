import { existsSync } from 'node:fs'
import type { Writable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { exportJson } from '../../reporters/json.ts'
import { codeOf, SetupError } from '../errors.ts'
import { endAbandonedAttempts } from '../store/attempts.ts'
import { findStore, storeFile } from '../store/location.ts'
import { readLatestRun } from '../store/read.ts'
import { openSqlite } from '../store/sqlite.ts'

const RUN_FIRST = 'Run an experiment first: npx vitest run --project bench'

/** `setting` names a store. Without one, it is that of the project which `cwd` is in. */
export async function exportLatestRun(cwd: string, setting: string | undefined, out: Writable) {
  const file = setting ? storeFile(cwd, setting) : findStore(cwd)
  if (!file || !existsSync(file)) {
    throw new SetupError(`There is no store ${file ? `at ${file}` : 'here or above'}. ${RUN_FIRST}`)
  }
  const store = await openSqlite(file)
  try {
    // With no run under way, whatever is still open was interrupted.
    if (await store.claim()) {
      await endAbandonedAttempts(store.db)
      store.release()
    }
    const run = await readLatestRun(store.db)
    if (!run) throw new SetupError(`${file} holds no run yet. ${RUN_FIRST}`)
    await pipeline(exportJson(run), out, { end: false })
  } catch (error) {
    // The reader, such as `head`, has had enough.
    if (codeOf(error) !== 'EPIPE') throw error
  } finally {
    await store.close()
  }
}
