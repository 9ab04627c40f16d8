export interface Look {
  columns: number
  color: boolean
}

export interface Screen extends Look {
  /** Adds a line end. */
  print(text: string): void
  /** A line that was printed can be drawn over. */
  live: boolean
}
