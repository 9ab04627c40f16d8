import Grid from 'cli-table3'
import stringWidth from 'string-width'
import type { Column } from '../content/table.ts'
import { pad, wrap } from './text.ts'

const GAP = '  '
const MIN_LABEL_WIDTH = 16

const LINES = [
  'top',
  'top-mid',
  'top-left',
  'top-right',
  'bottom',
  'bottom-mid',
  'bottom-left',
  'bottom-right',
  'left',
  'left-mid',
  'mid',
  'mid-mid',
  'right',
  'right-mid',
]

const BORDERLESS = {
  chars: { ...Object.fromEntries(LINES.map((name) => [name, ''])), middle: GAP },
  style: { 'padding-left': 0, 'padding-right': 0, border: [] },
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

  const wrapped = labels.cells.map((label) => {
    const indent = /^ */.exec(label)?.[0] ?? ''
    return wrap(label, labelWidth - indent.length)
      .map((line) => indent + line)
      .join('\n')
  })
  return tables.flatMap((columns, index) => {
    const grid = new Grid(BORDERLESS)
    // The title keeps the labels' column as wide as it is in the other tables.
    grid.push([pad(labels.title, labelWidth), ...columns.map(({ title }) => title)])
    grid.push(
      ...wrapped.map((label, row) => [label, ...columns.map(({ cells }) => cells[row] ?? '')]),
    )
    const [titles = '', ...rows] = grid
      .toString()
      .split('\n')
      .map((line) => line.trimEnd())
    return [...(index > 0 ? [''] : []), heading(titles), ...rows]
  })
}
