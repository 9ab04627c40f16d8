import { parse } from 'csv-parse/sync'

export interface AnswerRow {
  /** The number of its first line, from 1. */
  line: number
  text: string
  cells: string[]
}

const MOST_LINES_A_ROW = 50
const ID_COLUMN = /^((item|finding|issue)?[ _]?id|指摘(id|番号))$/i
const ITEM_COLUMN = /^(item|finding|issue|key|項目|指摘)$/i
const NUMBER_COLUMN = /^(#|no\.?|番号)$/i
const RANK_COLUMN = /^(rank|order|priority|順位)$/i

/** Which cell of a header names the column of ids. It is -1 where none does. */
export function idColumnOf({ cells }: AnswerRow): number {
  const found = [ID_COLUMN, ITEM_COLUMN, NUMBER_COLUMN].map((name) =>
    cells.findIndex((cell) => name.test(cell)),
  )
  return found.find((index) => index >= 0) ?? -1
}

export const namesRank = (cell = '') => RANK_COLUMN.test(cell) || NUMBER_COLUMN.test(cell)

/** The same for ids that a person or a spreadsheet would take for one. */
export const idKey = (id: string) => id.normalize('NFKC').trim().toLowerCase()

/**
 * The rows that hold anything, split at tabs, or else at commas or semicolons. A row goes on over
 * lines only in a sound quoted cell, so that a stray quote can't swallow the picks below it.
 */
export function rowsOf(text: string): AnswerRow[] {
  const lines = text.replace(/^\uFEFF/, '').split(/\r\n?|\n/)
  const rows: AnswerRow[] = []
  for (let index = 0; index < lines.length; index++) {
    const first = lines[index] as string
    const long = hasOpenQuote(first) && longRow(lines.slice(index, index + MOST_LINES_A_ROW))
    rows.push({ line: index + 1, text: first, cells: long ? long.cells : cellsOf(first.trim()) })
    if (long) index += long.lines - 1
  }
  return rows.filter(({ text, cells }) => cells.some(Boolean) && !/^sep=.$/.test(text))
}

const hasOpenQuote = (text: string) => text.split('"').length % 2 === 0

const delimiterOf = (line: string) =>
  line.includes('\t') ? '\t' : (/[,;，]/.exec(line)?.[0] ?? '\t')

function longRow([first = '', ...rest]: string[]): { cells: string[]; lines: number } | undefined {
  const more = rest.findIndex(hasOpenQuote) + 1
  const delimiter = delimiterOf(first)
  try {
    const text = [first, ...rest.slice(0, more)].join('\n').trim()
    const [cells = [], ...others] = parse(text, { delimiter, trim: delimiter !== '\t' })
    if (others.length > 0) return undefined
    return { cells: cells.map((cell) => cell.replace(/\s*\n\s*/g, ' ').trim()), lines: more + 1 }
  } catch {
    return undefined
  }
}

function cellsOf(line: string): string[] {
  const delimiter = delimiterOf(line)
  let cells = line.split(delimiter)
  try {
    if (line.includes('"'))
      cells = parse(line, { delimiter, relax_quotes: true, trim: delimiter !== '\t' })[0] ?? cells
  } catch {
    // A quote that is never closed is part of the text.
  }
  return cells.map((cell) => cell.trim())
}
