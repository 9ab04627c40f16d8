import type pc from 'picocolors'

export interface Look {
  columns: number
  color: boolean
  /** Adds every measure's spread, pass@k, and completion at shorter time limits. */
  verbose?: boolean
  /** The flag that does so. Default: Vitest's. */
  more?: string | null
}

export interface Screen extends Look {
  /** Adds a line end. */
  print(text: string): void
  /** A line that was printed can be drawn over. */
  live: boolean
}

export type Colors = ReturnType<typeof pc.createColors>
