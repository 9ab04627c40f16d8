import { stringify } from 'csv-stringify/sync'
import { summarizeRun } from '../../src/analysis/summary/summary.ts'
import { isCheckRate } from '../../src/data/metrics.ts'
import type { StoredRun } from '../../src/store/read.ts'
import { armRow, armsOf, type Row, trialRow, trialsOf, type Value } from './rows.ts'

// Without it, Excel reads the file in the machine's own code page.
const BOM = '\uFEFF'
// Excel's cells hold 32,767 characters.
const MOST_CHARACTERS = 32_000

/** A quote keeps a spreadsheet from running text as a formula. Numbers need none. */
function inertCell(text: string): string {
  const clean = text.replace(/[^\P{Cc}\t\r\n]/gu, ' ')
  const cut = clean.length > MOST_CHARACTERS ? `${clean.slice(0, MOST_CHARACTERS)}… (cut)` : clean
  return /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/.test(cut) ? `'${cut}` : cut
}

export const csvLine = (values: (Value | undefined)[]) =>
  stringify([values], {
    record_delimiter: 'windows',
    quoted_match: /[\r\n\t;]/,
    cast: { string: inertCell, boolean: String },
  })

const keysOf = (rows: Row[]) => [...new Set(rows.flatMap((row) => Object.keys(row)))]

export async function* trialsCsv(run: StoredRun): AsyncGenerator<string> {
  const trials = trialsOf(run)
  const rows = trials.map(({ place, trial: { figures } }): Row => {
    const own = Object.entries(figures.own).map(([name, value]) => [`own.${name}`, value])
    const scores = Object.entries(figures.scores).flatMap(([name, value]) =>
      isCheckRate(name) ? [] : [[`scores.${name}`, value]],
    )
    return { ...place, ...trialRow(figures), ...Object.fromEntries([...own, ...scores]) }
  })
  const keys = keysOf(rows)
  yield BOM + csvLine([...keys, 'reply'])
  for (const [index, row] of rows.entries()) {
    const reply = await trials[index]?.trial.bytes('reply')
    yield csvLine([...keys.map((key) => row[key]), reply?.toString()])
  }
}

const armRows = (run: StoredRun): Row[] =>
  armsOf(summarizeRun(run)).map(({ place, arm }) => ({ ...place, ...armRow(arm) }))

export function* armsCsv(run: StoredRun): Generator<string> {
  const rows = armRows(run)
  const keys = keysOf(rows)
  yield BOM + csvLine(keys)
  for (const row of rows) yield csvLine(keys.map((key) => row[key]))
}

/** A column for each arm, and a row for each figure. */
export function* sideBySideCsv(run: StoredRun): Generator<string> {
  const rows = armRows(run)
  yield BOM
  for (const key of new Set(['arm', ...keysOf(rows)]))
    yield csvLine([key, ...rows.map((row) => row[key])])
}
