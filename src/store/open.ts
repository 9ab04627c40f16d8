import { messageOf, SetupError } from '../base/errors.ts'
import { explainMissing } from '../base/optional.ts'
import { isServer, shownLocation } from './location.ts'
import { endAbandonedAttempts } from './ownership.ts'
import { openSqlite } from './sqlite.ts'
import type { Store } from './tables.ts'

export async function openStore(location: string): Promise<Store> {
  if (!isServer(location)) return openSqlite(location)
  const { openPostgres } = await import('./postgres.ts').catch(
    explainMissing('The store is PostgreSQL, but ', 'pg'),
  )
  return openPostgres(location)
}

/** Opens a store for a run to write to. */
export async function openClaimed(location: string): Promise<Store> {
  const store = await openStore(location)
  try {
    if (!(await store.claim())) {
      throw new SetupError(
        `Another run is using ${location}. Wait for it to end, or set TRIALS_STORE to another folder.`,
      )
    }
    await endAbandonedAttempts(store)
    return store
  } catch (error) {
    await store.close()
    if (error instanceof SetupError) throw error
    throw new SetupError(
      `The store ${shownLocation(location)} can't be written to: ${messageOf(error)}.`,
    )
  }
}
