import { setTimeout } from 'node:timers/promises'
import { codeOf, messageOf } from '../base/errors.ts'
import type { Database } from './tables.ts'

const PATIENCE_MS = 120_000
const PAUSE_MS = 250

// A server that is out of reach, stopping or starting; a deadlock; a transaction that idled too long.
const PASSING =
  /^(ECONNRESET|ECONNREFUSED|EPIPE|ETIMEDOUT|EHOSTUNREACH|08...|57P0[123]|40P01|25P03)$/
const LOST = /Connection terminated|connection error|not queryable/i

export const isPassing = (error: unknown) =>
  PASSING.test(codeOf(error) ?? '') || LOST.test(messageOf(error))

/** Tries again, for a while, what fails only because a server is away. */
export async function retryTransient<T>(work: () => Promise<T>): Promise<T> {
  const start = performance.now()
  for (;;) {
    try {
      return await work()
    } catch (error) {
      if (!isPassing(error) || performance.now() - start > PATIENCE_MS) throw error
      await setTimeout(PAUSE_MS)
    }
  }
}

/** `change` may be run again, even after it has been committed, so it must do no harm twice. */
export const transact = <T>(db: Database, change: (transaction: Database) => Promise<T>) =>
  retryTransient(() => db.transaction().execute(change))

/** Given to `onConflict`, this keeps the row that is already there. */
export const keepFirst = <Built>(conflict: { doNothing(): Built }) => conflict.doNothing()
