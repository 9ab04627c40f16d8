import type { IgnoredLine } from '../../data/tally.ts'
import { idKey, isHeader, rowsOf } from './rows.ts'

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
  for (const [index, row] of rowsOf(text).entries()) {
    const [first = '', ...rest] = row.cells
    const id = known.get(idKey(first))
    const reason = rest.filter(Boolean).join(', ')
    const ignore = (why: IgnoredLine['why']) =>
      ignored.push({ line: row.line, text: row.text.slice(0, SHOWN_LENGTH), why })
    if (id === undefined && index === 0 && isHeader(row)) ignore('header')
    else if (!reason) ignore('no second cell')
    else if (id === undefined) ignore('unknown id')
    else if (picks.some((pick) => pick.id === id)) ignore('repeated id')
    else picks.push({ id, reason })
  }
  return { picks, ignored }
}
