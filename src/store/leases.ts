import { sql } from 'kysely'
import type { Database } from './tables.ts'

// Who is alive, by the server's clock. Only a PostgreSQL store has any.

const NOW = sql<number>`(extract(epoch from clock_timestamp()) * 1000)::bigint`

export async function renew(
  db: Database,
  name: string,
  ms: number,
  data: unknown = null,
): Promise<void> {
  const lease = { until: sql<number>`${NOW} + ${ms}`, data: JSON.stringify(data) }
  await db
    .insertInto('leases')
    .values({ name, ...lease })
    .onConflict((conflict) => conflict.column('name').doUpdateSet(lease))
    .execute()
}

export async function drop(db: Database, name: string): Promise<void> {
  await db.deleteFrom('leases').where('name', '=', name).execute()
}

/** The data of the live leases whose names start so. */
export async function live<Data>(db: Database, prefix: string): Promise<Data[]> {
  const query = db
    .selectFrom('leases')
    .select('data')
    .where(sql<boolean>`starts_with(name, ${prefix})`)
  return (await query.where('until', '>', NOW).execute()).map(({ data }) => JSON.parse(data))
}

/** Runs `beat` every so often, never two at once. Gives the function that stops it. */
export function heartbeat(everyMs: number, beat: () => Promise<unknown>): () => Promise<void> {
  let beating: Promise<unknown> | undefined
  const timer = setInterval(() => {
    beating ??= beat()
      .catch(() => {})
      .finally(() => {
        beating = undefined
      })
  }, everyMs)
  return async () => {
    clearInterval(timer)
    await beating
  }
}

/** `dropped` is its holder's word, while `expired` may only mean that the server was away. */
export async function leaseStateOf(
  db: Database,
  name: string,
): Promise<'live' | 'expired' | 'dropped'> {
  const query = db
    .selectFrom('leases')
    .select(sql<boolean>`until > ${NOW}`.as('live'))
    .where('name', '=', name)
  const lease = await query.executeTakeFirst()
  return lease ? (lease.live ? 'live' : 'expired') : 'dropped'
}

/** Deletes the leases of processes that died long ago. */
export async function dropOld(db: Database): Promise<void> {
  await db.deleteFrom('leases').where('until', '<', sql<number>`${NOW} - 86400000`).execute()
}
