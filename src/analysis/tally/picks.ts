import type { IgnoredLine } from '../../data/tally.ts'
import type { AnswerRow } from './rows.ts'
import { idColumnOf, idKey, namesRank, rowsOf } from './rows.ts'

export interface Pick {
  id: string
  reason: string
}

const SHOWN_LENGTH = 120

/** Reads lines of id and reason. `ids` are the known ones. */
export function picksIn(text: string, ids: string[]): { picks: Pick[]; ignored: IgnoredLine[] } {
  const known = new Map(ids.map((id) => [idKey(id), id]))
  const picks: Pick[] = []
  const ignored: IgnoredLine[] = []
  const rows = rowsOf(text)
  const { header, idColumn, skipped } = layoutOf(rows, (cell = '') => known.has(idKey(cell)))
  for (const row of rows) {
    const id = known.get(idKey(row.cells[idColumn] ?? ''))
    const reason = row.cells.filter((cell, index) => cell && !skipped.includes(index)).join(', ')
    const ignore = (why: IgnoredLine['why']) =>
      ignored.push({ line: row.line, text: row.text.slice(0, SHOWN_LENGTH), why })
    if (row === header) ignore('header')
    else if (!reason) ignore('no second cell')
    else if (id === undefined) ignore('unknown id')
    else if (picks.some((pick) => pick.id === id)) ignore('repeated id')
    else picks.push({ id, reason })
  }
  return { picks, ignored }
}

/** Where the ids are. `skipped` are the columns that are no part of a reason. */
function layoutOf(rows: AnswerRow[], isId: (cell?: string) => boolean) {
  const firstPick = rows.findIndex(({ cells }) => cells.some(isId))
  const header = rows
    .slice(0, firstPick < 0 ? 1 : firstPick)
    .findLast((row) => idColumnOf(row) >= 0)
  const picks = firstPick < 0 ? [] : rows.slice(firstPick)
  const named = header ? idColumnOf(header) : 0
  // A first column that counts up beside a column of ids is a rank, whatever its name.
  const ranked =
    picks.length > 0 &&
    picks.every(({ cells }, index) => cells[0] === `${index + 1}` && isId(cells[1]) && cells[2])
  const sound = named === 0 || picks.some(({ cells }) => isId(cells[named]))
  const idColumn =
    sound && named > 0 ? named : Number(ranked && !/id$/i.test(header?.cells[0] ?? ''))
  const ranks = (header?.cells ?? []).flatMap((cell, index) => (namesRank(cell) ? index : []))
  return {
    header,
    idColumn,
    skipped: [idColumn, ...ranks, ...(ranked && idColumn === 1 ? [0] : [])],
  }
}
