import stringWidth from 'string-width'
import { pad, wrap } from '../terminal/text.ts'

const GAP = '  '
const MIN_LABEL_WIDTH = 16

export interface Column {
  title: string
  cells: string[]
}

export interface Table {
  labels: Column
  groups: Column[][]
}

/** A table with a row for each of `rows`, or one with no columns where there are none. */
export function tableOf<Row>(
  rows: Row[],
  label: readonly [title: string, cell: (row: Row) => string],
  ...columns: (typeof label)[]
): Table {
  const column = ([title, cell]: typeof label) => ({ title, cells: rows.map(cell) })
  return {
    labels: column(label),
    groups: rows.length > 0 ? columns.map((one) => [column(one)]) : [],
  }
}

/**
 * Lays out rows that each have a label. Groups of columns that don't fit go on in another table
 * below, and a long label wraps, so no figure is ever cut.
 */
export function layOut(
  labels: Column,
  groups: Column[][],
  width: number,
  heading: (line: string) => string,
): string[] {
  const widthOf = ({ title, cells }: Column) =>
    Math.max(...[title, ...cells].map((c) => stringWidth(c)))
  const span = (columns: Column[]) => columns.reduce((sum, c) => sum + GAP.length + widthOf(c), 0)
  const room = (columns: Column[][]) => width - Math.max(...columns.map(span))
  const most = Math.max(room([groups.flat()]), Math.min(width >> 1, room(groups)), MIN_LABEL_WIDTH)
  const labelWidth = Math.min(widthOf(labels), most)

  const tables: Column[][] = []
  for (const group of groups) {
    const last = tables.at(-1)
    if (last && labelWidth + span(last) + span(group) <= width) last.push(...group)
    else tables.push([...group])
  }

  return tables.flatMap((columns, index) => {
    const line = (label: string, cell: (column: Column) => string) =>
      [pad(label, labelWidth), ...columns.map((column) => pad(cell(column), widthOf(column)))]
        .join(GAP)
        .trimEnd()
    const rows = labels.cells.flatMap((label, row) => {
      const indent = /^ */.exec(label)?.[0] ?? ''
      const [first = '', ...rest] = wrap(label, labelWidth - indent.length).map((l) => indent + l)
      return [line(first, ({ cells }) => cells[row] ?? ''), ...rest]
    })
    return [...(index > 0 ? [''] : []), heading(line(labels.title, ({ title }) => title)), ...rows]
  })
}
