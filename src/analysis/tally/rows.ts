import { parse } from 'csv-parse/sync'

export interface AnswerRow {
  /** The line's number, from 1. */
  line: number
  text: string
  cells: string[]
}

const HEADER = /^(#|no\.?|(item|finding)?[ _]?id|item|finding|番号|項目|指摘(id|番号)?)$/i

export const isHeader = ({ cells }: AnswerRow) => HEADER.test(cells[0] ?? '')

/** The same for ids that a person or a spreadsheet would take for one. */
export const idKey = (id: string) => id.normalize('NFKC').trim().toLowerCase()

/**
 * The lines that hold anything, split at tabs, or else at commas or semicolons. Each is read by
 * itself, so that a stray quote in one reason can't swallow the picks below it.
 */
export function rowsOf(text: string): AnswerRow[] {
  return text
    .replace(/^\uFEFF/, '')
    .split(/\r\n?|\n/)
    .map((line, index) => ({ line: index + 1, text: line, cells: cellsOf(line.trim()) }))
    .filter(({ text, cells }) => cells.some(Boolean) && !/^sep=.$/.test(text))
}

function cellsOf(line: string): string[] {
  const delimiter = line.includes('\t') ? '\t' : (/[,;，]/.exec(line)?.[0] ?? '\t')
  let cells = line.split(delimiter)
  try {
    if (line.includes('"'))
      cells = parse(line, { delimiter, relax_quotes: true, trim: delimiter !== '\t' })[0] ?? cells
  } catch {
    // A quote that is never closed is part of the text.
  }
  return cells.map((cell) => cell.trim())
}
