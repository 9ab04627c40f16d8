// Reads the verdicts that a user has given trials, to hold a judge's against.

import { parse } from 'csv-parse/sync'
import { messageOf, SetupError } from '../../../base/errors.ts'
import { readSheet } from '../../../base/input/text.ts'

const ID = /^[\da-f][\da-f-]{7,}$/
const PASS = /^(pass(ed)?|true|yes|1)$/
const FAIL = /^(fail(ed)?|false|no|0)$/

/** By a trial's id, or its start. The labels are in the column named as the judge is, or else in `label`. */
export function readLabels(path: string, shown: string, judge: string): Record<string, boolean> {
  const [header = [], ...rows] = rowsOf(readSheet(path, shown), shown)
  const columnOf = (name: string) => header.indexOf(name.toLowerCase())
  const idColumn = columnOf('id')
  const labelColumn = columnOf(judge) < 0 ? columnOf('label') : columnOf(judge)
  if (idColumn < 0 || labelColumn < 0) {
    throw new SetupError(
      `${shown} needs a first row that names the columns "id" and "label". Start from: npx trials export --format csv`,
    )
  }
  const labels: Record<string, boolean> = {}
  for (const [index, { [idColumn]: id = '', [labelColumn]: label }] of rows.entries()) {
    if (!label) continue
    const fault =
      (!ID.test(id) && `"${id}" is no trial's id. Give at least its first 8 characters.`) ||
      (!PASS.test(label) && !FAIL.test(label) && `"${label}" is no label. Write pass or fail.`) ||
      (labels[id] === !PASS.test(label) && `${id} has the other label in an earlier row. Keep one.`)
    if (fault) throw new SetupError(`${shown}, row ${index + 2}: ${fault}`)
    labels[id] = PASS.test(label)
  }
  if (Object.keys(labels).length > 0) return labels
  throw new SetupError(`${shown} has no label yet. Write pass or fail in some of its rows.`)
}

function rowsOf(text: string, shown: string): string[][] {
  try {
    const rows: string[][] = parse(text, {
      delimiter: [',', ';', '\t'],
      record_delimiter: ['\r\n', '\n', '\r'],
      relax_column_count: true,
      relax_quotes: true,
      skip_empty_lines: true,
    })
    return rows.map((row) => row.map((cell) => cell.trim().toLowerCase()))
  } catch (error) {
    throw new SetupError(`${shown} is not valid CSV. ${messageOf(error)}`)
  }
}
