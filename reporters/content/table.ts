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
