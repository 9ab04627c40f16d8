import type { ColumnDefinitionBuilder } from 'kysely'
import { SetupError } from '../base/errors.ts'
import { failedIn } from '../parts/grader/grade.ts'
import { scoresOfFields } from '../parts/scorer/checks.ts'
import { getBlob } from './blobs.ts'
import type { Database } from './tables.ts'

const required = (column: ColumnDefinitionBuilder) => column.notNull()
const key = (column: ColumnDefinitionBuilder) => column.primaryKey()
const to = (table: string) => (column: ColumnDefinitionBuilder) =>
  column.notNull().references(`${table}.id`)

/** What a kind of database calls a key that numbers itself, and bytes. */
interface Dialect {
  key: 'integer' | 'serial'
  bytes: 'blob' | 'bytea'
  schema?: string
}

async function createTables(db: Database, dialect: Dialect): Promise<void> {
  const table = (name: string) => db.schema.createTable(name)
  const numbered = (name: string) => table(name).addColumn('id', dialect.key, key)
  const tables = [
    table('format').addColumn('version', 'integer', key),
    numbered('runs')
      .addColumn('uuid', 'text', required)
      .addColumn('started_at', 'text', required)
      .addColumn('ended_at', 'text')
      .addColumn('complete', 'integer', required),
    numbered('experiments')
      .addColumn('run_id', 'integer', to('runs'))
      .addColumn('file', 'text', required)
      .addColumn('name', 'text', required)
      .addColumn('seed', 'bigint', required)
      .addColumn('plan', 'text', required)
      .addColumn('gates', 'text', required)
      .addColumn('collected', 'integer', required),
    numbered('arms')
      .addColumn('experiment_id', 'integer', to('experiments'))
      .addColumn('name', 'text', required)
      .addColumn('description', 'text', required),
    numbered('samples').addColumn('fingerprint', 'text', required),
    numbered('cells')
      .addColumn('arm_id', 'integer', to('arms'))
      .addColumn('task', 'text', required)
      .addColumn('n', 'integer', required)
      .addColumn('sample_id', 'integer', to('samples'))
      .addColumn('grade_fingerprint', 'text'),
    numbered('trials')
      .addColumn('uuid', 'text', required)
      .addColumn('sample_id', 'integer', to('samples'))
      .addColumn('number', 'integer', required)
      .addColumn('spec', 'text')
      .addColumn('prompt', 'text', required)
      .addUniqueConstraint('trials_once', ['sample_id', 'number', 'prompt']),
    table('cell_trials')
      .addColumn('cell_id', 'integer', to('cells'))
      .addColumn('trial_id', 'integer', to('trials'))
      .addColumn('reused', 'integer', required)
      .addPrimaryKeyConstraint('cell_trials_key', ['cell_id', 'trial_id']),
    numbered('attempts')
      .addColumn('trial_id', 'integer', to('trials'))
      .addColumn('run_id', 'integer', to('runs'))
      .addColumn('step', 'text', required)
      .addColumn('started_at', 'text', required)
      .addColumn('ended_at', 'text')
      .addColumn('error', 'text')
      .addColumn('message', 'text')
      .addColumn('spend', 'text'),
    numbered('state_changes')
      .addColumn('attempt_id', 'integer', to('attempts'))
      .addColumn('state', 'text', required)
      .addColumn('at', 'text', required),
    numbered('transcript_events')
      .addColumn('attempt_id', 'integer', to('attempts'))
      .addColumn('event', 'text', required),
    table('outcomes')
      .addColumn('trial_id', 'integer', (column) => to('trials')(column).primaryKey())
      .addColumn('attempt_id', 'integer', to('attempts'))
      .addColumn('termination', 'text', required)
      .addColumn('detail', 'text', required)
      .addColumn('agent_ms', 'integer', required)
      .addColumn('reply', 'text')
      .addColumn('diff', 'text')
      .addColumn('workspace', 'text'),
    table('grades')
      .addColumn('trial_id', 'integer', to('trials'))
      .addColumn('fingerprint', 'text', required)
      .addColumn('attempt_id', 'integer', to('attempts'))
      .addColumn('passed', 'integer', required)
      .addColumn('total', 'integer', required)
      .addColumn('grade_ms', 'integer', required)
      .addColumn('details', 'text', required)
      .addPrimaryKeyConstraint('grades_key', ['trial_id', 'fingerprint']),
    table('calibrations')
      .addColumn('fingerprint', 'text', key)
      .addColumn('expectation', 'text', required),
    table('blobs').addColumn('hash', 'text', key).addColumn('bytes', dialect.bytes, required),
  ]
  for (const statement of tables) await statement.execute()

  const lookups = [
    ['experiments', 'run_id'],
    ['experiments', 'plan'],
    ['arms', 'experiment_id'],
    ['samples', 'fingerprint'],
    ['cells', 'arm_id'],
    ['cells', 'sample_id'],
    ['attempts', 'trial_id'],
    ['attempts', 'ended_at'],
    ['state_changes', 'attempt_id'],
    ['transcript_events', 'attempt_id'],
  ] as const
  for (const [name, column] of lookups) {
    await db.schema.createIndex(`${name}_by_${column}`).on(name).column(column).execute()
  }
}

async function addConditions(db: Database): Promise<void> {
  await db.schema.alterTable('attempts').addColumn('conditions', 'text').execute()
}

async function addVerdicts(db: Database): Promise<void> {
  const none = (column: ColumnDefinitionBuilder) => column.notNull().defaultTo('[]')
  await db.schema.alterTable('experiments').addColumn('comparisons', 'text', none).execute()
  await db.schema.alterTable('runs').addColumn('budget', 'text').execute()
}

async function addRewrites(db: Database, dialect: Dialect): Promise<void> {
  await db.schema
    .createTable('rewrites')
    .addColumn('id', dialect.key, key)
    .addColumn('recipe', 'text', required)
    .addColumn('number', 'integer', required)
    .addColumn('attempt_id', 'integer')
    .addColumn('text', 'text')
    .addColumn('ms', 'integer', required)
    .addColumn('spend', 'text', required)
    .execute()
  for (const column of ['recipe', 'attempt_id']) {
    await db.schema.createIndex(`rewrites_by_${column}`).on('rewrites').column(column).execute()
  }
  await db.schema.alterTable('trials').addColumn('rewrite_id', 'integer').execute()
  await db.schema.alterTable('cells').addColumn('original', 'text').execute()
  await db.schema.alterTable('arms').addColumn('previous_id', 'integer').execute()
}

async function addInspections(db: Database): Promise<void> {
  await db.schema
    .createTable('inspections')
    .addColumn('trial_id', 'integer', to('trials'))
    .addColumn('fingerprint', 'text', required)
    .addColumn('result', 'text', required)
    .addPrimaryKeyConstraint('inspections_key', ['trial_id', 'fingerprint'])
    .execute()
  const added = {
    experiments: ['tallies'],
    cells: ['inspection_fingerprint', 'hidden', 'answer'],
    cell_trials: ['own'],
    trials: ['sent'],
    outcomes: ['claim', 'snapshot'],
    grades: ['failed'],
  }
  for (const [table, columns] of Object.entries(added)) {
    for (const column of columns)
      await db.schema.alterTable(table).addColumn(column, 'text').execute()
  }
  for (const { details } of await db.selectFrom('grades').select('details').distinct().execute()) {
    const failed = JSON.stringify(failedIn(JSON.parse(String(await getBlob(db, details))).results))
    await db.updateTable('grades').set({ failed }).where('details', '=', details).execute()
  }
}

async function addLeases(db: Database): Promise<void> {
  await db.schema
    .createTable('leases')
    .addColumn('name', 'text', key)
    .addColumn('until', 'bigint', required)
    .addColumn('data', 'text', required)
    .execute()
  await db.schema.alterTable('runs').addColumn('shard', 'text').execute()
  await db.schema.alterTable('arms').addColumn('profile', 'text').execute()
  await db.schema.createIndex('trials_by_uuid').on('trials').column('uuid').execute()
}

async function addExactWorkspacesAndScores(db: Database): Promise<void> {
  await db.schema.alterTable('outcomes').addColumn('exact', 'integer').execute()
  await db.schema.alterTable('grades').addColumn('caveat', 'text').execute()
  // Earlier formats kept a trial's three checks in one row, with a field for each.
  await db.schema.alterTable('inspections').renameTo('scores').execute()
  await db.schema.alterTable('cells').renameColumn('inspection_fingerprint', 'scored_by').execute()
  for (const { result } of await db.selectFrom('scores').select('result').distinct().execute()) {
    const scores = JSON.stringify(scoresOfFields(JSON.parse(result)))
    await db.updateTable('scores').set({ result: scores }).where('result', '=', result).execute()
  }
}

async function addDraws(db: Database): Promise<void> {
  await db.schema.alterTable('samples').addColumn('drawn_with', 'text').execute()
  await db.schema.alterTable('samples').addColumn('draw_basis', 'text').execute()
  await db.schema.alterTable('cell_trials').addColumn('weight', 'double precision').execute()
}

/** Format version n is the result of the first n. A released one is never edited. */
const MIGRATIONS = [
  createTables,
  addConditions,
  addVerdicts,
  addRewrites,
  addInspections,
  addLeases,
  addExactWorkspacesAndScores,
  addDraws,
]

/** Run in a transaction that no other process can run at the same time. */
export async function migrate(db: Database, shown: string, dialect: Dialect): Promise<void> {
  const version = await versionOf(db, shown, dialect.schema)
  for (const [index, migration] of MIGRATIONS.entries()) {
    if (index < version) continue
    await migration(db, dialect)
    await db
      .insertInto('format')
      .values({ version: index + 1 })
      .execute()
  }
}

export const isCurrent = async (db: Database, shown: string) =>
  (await versionOf(db, shown)) === MIGRATIONS.length

async function versionOf(db: Database, shown: string, schema?: string): Promise<number> {
  const tables = (await db.introspection.getTables()).filter((table) => table.schema === schema)
  if (tables.length === 0) return 0
  if (!tables.some(({ name }) => name === 'format')) {
    throw new SetupError(`${shown} is some other program's database. Choose another store.`)
  }
  const rows = await db.selectFrom('format').select('version').execute()
  const version = Math.max(...rows.map((row) => row.version))
  if (version <= MIGRATIONS.length) return version
  throw new SetupError(
    `${shown} has format version ${version}, and this vitest-trials reads up to ${MIGRATIONS.length}. Upgrade vitest-trials.`,
  )
}
