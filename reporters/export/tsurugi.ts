import { summarizeRun } from '../../src/analysis/summary/summary.ts'
import { hashData } from '../../src/base/hash.ts'
import { MEASURES, RATES } from '../../src/data/metrics.ts'
import type { StoredRun } from '../../src/store/read.ts'
import { armRow, armsOf, type Row, trialRow, trialsOf, type Value } from './rows.ts'

// Tsurugi counts UTF-8 bytes, and has no BOOLEAN column.
const TEXT_BYTES = 2_097_132
const [KEY, TEXT, INT, REAL] = ['VARCHAR(64)', `VARCHAR(${TEXT_BYTES})`, 'BIGINT', 'DOUBLE']

const typed = (type: string, names: readonly string[]) => names.map((name) => [name, type] as const)
const split = (names: string) => names.split(' ')

/** Tsurugi can't alter a table, so a later version may only add tables. */
const TABLES = {
  trials_run: {
    key: ['runId'],
    columns: [...typed(TEXT, split('startedAt endedAt')), ...typed(INT, ['runComplete'])],
  },
  trials_arm: {
    key: ['runId', 'armKey'],
    columns: [
      ...typed(TEXT, split('experimentFile experiment arm agent sandbox settings')),
      ...typed(
        INT,
        split('scripted planned counted timeouts infraErrors hiddenPassed hiddenTotal'),
      ),
      ...RATES.slice(0, 5).flatMap((on) => [
        ...typed(INT, [`${on}.count`, `${on}.n`]),
        ...typed(REAL, [`${on}.low`, `${on}.high`]),
      ]),
      ...typed(REAL, split('agentMs.mean agentMs.completedMean totalCostUsd')),
    ],
  },
  trials_trial: {
    key: ['runId', 'armKey', 'trialId'],
    columns: [
      ...typed(TEXT, split('task startedAt termination claim spec prompt reply')),
      ...typed(
        INT,
        split('trialNumber reused attempts counted testsPassed succeeded hiddenPassed hiddenTotal'),
      ),
      ...typed(REAL, MEASURES.slice(0, 9)),
    ],
  },
}

const sqlName = (name: string) =>
  name.replace(/[A-Z]|\./g, (sign) => `_${sign === '.' ? '' : sign.toLowerCase()}`)

function literal(value: Value | undefined, type: string): string {
  if (value === null || value === undefined) return 'NULL'
  // A number with no exponent is a DECIMAL there.
  if (typeof value !== 'string')
    return type === REAL ? Number(value).toExponential() : String(Number(value))
  const bytes = Buffer.from(value.replaceAll('\0', '\uFFFD'))
  const fitting =
    bytes.length > TEXT_BYTES ? `${bytes.subarray(0, TEXT_BYTES - 20)}… (cut)` : String(bytes)
  return `'${fitting.replaceAll("'", "''")}'`
}

function columnsOf(table: keyof typeof TABLES) {
  return [...typed(KEY, TABLES[table].key), ...TABLES[table].columns]
}

function insert(table: keyof typeof TABLES, row: Row): string {
  const columns = columnsOf(table)
  const values = columns.map(([name, type]) => literal(row[name], type))
  return `INSERT OR REPLACE INTO ${table} (${columns.map(([name]) => sqlName(name)).join(', ')}) VALUES (${values.join(', ')});\n`
}

/** A script for `tgsql --script`. Running it again leaves the same rows. */
export async function* exportTsurugi(run: StoredRun): AsyncGenerator<string> {
  // Tables are made in a transaction of their own, since that must not overlap any write.
  yield 'BEGIN;\n'
  for (const table of Object.keys(TABLES) as (keyof typeof TABLES)[]) {
    const columns = columnsOf(table).map(
      ([name, type]) => `  ${sqlName(name)} ${type}${type === KEY ? ' NOT NULL' : ''},\n`,
    )
    yield `CREATE TABLE IF NOT EXISTS ${table} (\n${columns.join('')}  PRIMARY KEY (${TABLES[table].key.map(sqlName).join(', ')})\n);\n`
  }
  yield 'COMMIT;\nBEGIN;\n'
  const runId = run.id
  const keysOf = (place: Row) => ({
    runId,
    armKey: hashData([place.file, place.experiment, place.arm]).slice(0, 16),
  })
  yield insert('trials_run', {
    runId,
    startedAt: run.startedAt,
    endedAt: run.endedAt,
    runComplete: run.complete,
  })
  for (const { place, arm } of armsOf(summarizeRun(run))) {
    const settings = JSON.stringify(arm.settings)
    yield insert('trials_arm', {
      ...place,
      ...keysOf(place),
      ...armRow(arm),
      experimentFile: place.file,
      settings,
    })
  }
  for (const { place, trial } of trialsOf(run)) {
    const row: Row = {
      ...keysOf(place),
      ...trialRow(trial.figures),
      trialId: trial.figures.id,
      trialNumber: trial.figures.number,
    }
    for (const part of ['spec', 'prompt', 'reply'] as const)
      row[part] = (await trial.bytes(part))?.toString() ?? null
    yield insert('trials_trial', row)
  }
  yield 'COMMIT;\n'
}
