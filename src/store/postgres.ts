import { Kysely, PostgresDialect, type PostgresPool, sql } from 'kysely'
import pg from 'pg'
import { messageOf, SetupError } from '../base/errors.ts'
import { shownLocation } from './location.ts'
import { migrate } from './migrations.ts'
import type { Database, Store, Tables } from './tables.ts'
import { isPassing, retryTransient } from './transact.ts'

const SCHEMA = 'trials'
const CONNECT_MS = 10_000
// Any number does, as long as all who use the server take the same.
const LOCK = 0x7472_6961

/** How long a process may be silent before it is taken for dead. */
function leaseMs(): number {
  const { TRIALS_LEASE_MS: given = '30000' } = process.env
  if (/^\d+$/.test(given) && Number(given) >= 1000) return Number(given)
  throw new SetupError(`TRIALS_LEASE_MS is "${given}". Give a whole number from 1000.`)
}

export async function openPostgres(url: string): Promise<Store> {
  const lease = leaseMs()
  const pool = new pg.Pool({
    connectionString: url,
    connectionTimeoutMillis: CONNECT_MS,
    keepAlive: true,
    // A process that is paused in a transaction must not keep its locks.
    options: `-c search_path=${SCHEMA} -c idle_in_transaction_session_timeout=${lease}`,
    types: {
      getTypeParser: (id, format) =>
        id === pg.types.builtins.INT8 ? Number : pg.types.getTypeParser(id, format),
    },
  })
  // A lost connection is reported to whoever uses it next.
  pool.on('error', ignore).on('connect', (client) => client.on('error', ignore))
  const db = new Kysely<Tables>({ dialect: new PostgresDialect({ pool: steady(pool) }) })
  const takeTurn = async (transaction: Database) =>
    void (await sql`select pg_advisory_xact_lock(${LOCK})`.execute(transaction))
  try {
    // Not patiently: a server that was never there is a mistake in the URL.
    await pool.query('select 1')
    await db.transaction().execute(async (transaction) => {
      await takeTurn(transaction)
      const { rows } = await sql`select 1 from pg_namespace where nspname = ${SCHEMA}`.execute(
        transaction,
      )
      if (rows.length === 0) await transaction.schema.createSchema(SCHEMA).execute()
      await migrate(transaction, shownLocation(url), {
        key: 'serial',
        bytes: 'bytea',
        schema: SCHEMA,
      })
    })
  } catch (error) {
    await pool.end()
    if (error instanceof SetupError) throw error
    const cause = messageOf(error) || String(Object(error).code)
    throw new SetupError(
      `The store ${shownLocation(url)} can't be opened: ${cause}. Check the URL, that the server runs, and that its user may create schemas.`,
    )
  }
  return {
    db,
    leaseMs: lease,
    takeTurn,
    claim: async () => true,
    release: async () => {},
    close: () => db.destroy(),
  }
}

/** Sends a statement again on a new connection where the old one is lost, unless it was part of a transaction. */
function steady(pool: pg.Pool): PostgresPool {
  async function connect() {
    let client: pg.PoolClient | undefined
    let inTransaction = false
    async function send(text: string, values: unknown[]) {
      client ??= await pool.connect()
      try {
        return await client.query(text, values)
      } catch (error) {
        if (isPassing(error)) {
          client.release(true)
          client = undefined
        }
        throw error
      }
    }
    return {
      async query(text: string, values: unknown[]) {
        // The transaction went with its connection, and its own error is the one to report.
        if (inTransaction && !client) {
          return text === 'rollback'
            ? { rows: [] }
            : Promise.reject(new Error('Connection terminated'))
        }
        const result = await (inTransaction
          ? send(text, values)
          : retryTransient(() => send(text, values)))
        inTransaction =
          text === 'begin' || (inTransaction && text !== 'commit' && text !== 'rollback')
        return result
      },
      release: () => client?.release(),
    }
  }
  return { connect, end: () => pool.end() } as unknown as PostgresPool
}

function ignore(): void {}
