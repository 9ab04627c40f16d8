import { SetupError } from '../../base/errors.ts'
import { readSheet } from '../../base/input/text.ts'
import { parseJson } from '../../base/lines.ts'
import type { AnswerRow } from './rows.ts'
import { idColumnOf, idKey, rowsOf } from './rows.ts'

/** Which kind each item is of. No agent is to see it. */
export interface KindMap {
  byId: Record<string, string>
  /** The SHA-256 of the material that it describes, where it is tied to one. */
  materialHash?: string
}

/** `where` is its place, for messages. */
type Assignment = { id: string; kind: string; where: string }

const KIND_COLUMN = /^(kinds?|category|種類|分類|カテゴリー?)$/i
const LIKELY_KIND_COLUMN = /^(type|class|label|group)$/i
const MOST_TITLE_ROWS = 5
const JSON_STRING = /("(?:[^"\\]|\\.)*")(?:\s*:\s*("(?:[^"\\]|\\.)*"))?/g

/** Takes a `KindMap`, or its `byId` alone. */
export function kindMapOf(given: unknown, shown: string): KindMap {
  const { byId = given, materialHash } = Object(given) as Partial<KindMap>
  const entries = typeof byId === 'object' && !Array.isArray(byId) ? Object.entries(byId ?? {}) : []
  if (entries.length === 0 || entries.some(([, kind]) => typeof kind !== 'string' || !kind)) {
    throw new SetupError(
      `${shown} must give a kind for each id, as in { "F01": "secret", "F02": "naming" }.`,
    )
  }
  return { byId: unified(entries.map(([id, kind]) => ({ id, kind, where: shown }))), materialHash }
}

/** Reads JSON, or lines of id and kind. */
export function readKindMap(path: string, shown: string): KindMap {
  const text = readSheet(path, shown)
  if (!/^\s*[{[]/.test(text)) return kindMapOf(unified(assignmentsIn(text, shown)), shown)
  const map = kindMapOf(parseJson(text), shown)
  // JSON.parse keeps the last of two equal keys, and says nothing.
  const written = [...text.matchAll(JSON_STRING)].flatMap(({ 1: id = '', 2: kind, index }) => {
    const where = `${shown}:${text.slice(0, index).split('\n').length}`
    return kind ? { id: JSON.parse(id), kind: JSON.parse(kind), where } : []
  })
  unified(written)
  return map
}

/** Gives each kind one spelling, since "Secret" among "secret" would split its answers in two. */
function unified(assignments: Assignment[]): Record<string, string> {
  const byId = new Map<string, [id: string, kind: string]>()
  const spellings = new Map<string, string>()
  for (const { id, kind: typed, where } of assignments) {
    const kind = spellings.get(idKey(typed)) ?? typed.trim()
    spellings.set(idKey(typed), kind)
    const [, earlier = kind] = byId.get(idKey(id)) ?? []
    if (earlier !== kind) {
      throw new SetupError(`${where}: ${id} is both "${earlier}" and "${kind}". Keep one.`)
    }
    byId.set(idKey(id), [id, kind])
  }
  return Object.fromEntries(byId.values())
}

function assignmentsIn(text: string, shown: string): Assignment[] {
  const all = rowsOf(text).filter(({ cells }) => !/^#./.test(cells[0] ?? '') || cells[1])
  const at = headerIndexIn(all)
  const [header, rows] = [all[at], all.slice(at + 1)]
  const idColumn = Math.max(0, header ? idColumnOf(header) : 0)
  const kindColumn = kindColumnOf(header, rows, idColumn)
  if (kindColumn === undefined) {
    throw new SetupError(
      `${shown}:${(header ?? rows[0])?.line}: it has several columns that could hold the kinds. Give it a header that names one "id" and one "kind".`,
    )
  }
  return rows.map(({ cells, line }) => {
    const [id, kind, where] = [cells[idColumn], cells[kindColumn], `${shown}:${line}`]
    if (id && kind) return { id, kind, where }
    throw new SetupError(
      `${where}: this line needs an id and a kind, with a tab or a comma between them.`,
    )
  })
}

/** All above the header is a title. It is -1 where there is no header. */
function headerIndexIn(rows: AnswerRow[]): number {
  const top = rows.slice(0, MOST_TITLE_ROWS + 1)
  const namesKinds = ({ cells }: AnswerRow) =>
    cells.length > 1 && cells.some((cell) => KIND_COLUMN.test(cell))
  const hasNumber = ({ cells }: AnswerRow) => /\p{Nd}/u.test(cells[0] ?? '')
  const named = top.findLastIndex(
    (row) =>
      !hasNumber(row) && (namesKinds(row) || (idColumnOf(row) === 0 && row.cells.length > 1)),
  )
  if (named >= 0) return named
  // Among numbered ids, a first row with no number and a kind of its own is a header too.
  const [first, ...rest] = rows
  const odd =
    first &&
    rest.length > 1 &&
    !hasNumber(first) &&
    rest.every((row) => hasNumber(row) && row.cells[1] !== first.cells[1])
  return odd ? 0 : -1
}

function kindColumnOf(header: AnswerRow | undefined, rows: AnswerRow[], idColumn: number) {
  const named = [KIND_COLUMN, LIKELY_KIND_COLUMN]
    .map((name) => header?.cells.findIndex((cell) => name.test(cell)) ?? -1)
    .find((index) => index >= 0)
  if (named !== undefined) return named
  const width = rows.reduce(
    (most, { cells }) => Math.max(most, cells.findLastIndex(Boolean) + 1),
    2,
  )
  const [next, ...others] = Array.from({ length: width }, (_, index) => index).filter(
    (index) => index !== idColumn,
  )
  // Kinds come again and again, unlike titles and notes.
  const repeats = (column = 0) => {
    const values = rows.flatMap(({ cells }) => cells[column] || [])
    return new Set(values.map(idKey)).size < values.length
  }
  return others.length === 0 || (repeats(next) && !others.some(repeats)) ? next : undefined
}
