import type { Rate } from './metrics.ts'

/** What an arm's agents are shown. */
export interface Material {
  prompts: string[]
  files: { text: string; hash: string }[]
}

/** One condition for a tally to mean what it seems to. */
export interface Validity {
  check:
    | 'same_input'
    | 'no_hints'
    | 'two_kinds'
    | 'unpicked_kind'
    | 'answers_differ'
    | 'enough_answers'
    | 'k_picks'
  /** `unknown` where there is nothing to check it by. */
  status: 'passed' | 'failed' | 'warning' | 'unknown'
  /** What was found, and where it did not pass, what to do. */
  message: string
}

export interface IgnoredLine {
  line: number
  text: string
  why: 'header' | 'unknown id' | 'repeated id' | 'no second cell'
}

export interface Item {
  id: string
  kind: string
  votes: number
}

export interface Merged {
  name: string
  kept: Item[]
  /** Items that were left out with as many votes as the last one that was kept. */
  tied: Item[]
  /** Kinds that some answer picked, of which nothing was kept. */
  dropped: { kind: string; answers: Rate }[]
  note: string | null
}

export interface Tally {
  name: string
  k: number
  /** Answers with at least one pick: the denominator. */
  answers: number
  /** The names of those with none. */
  empty: string[]
  items: Item[]
  /** Every kind of the map, by the share of answers that picked any item of it. */
  kinds: { kind: string; answers: Rate; votes: number }[]
  merges: Merged[]
  /** For each viewpoint, its answers, and how many of them picked each of `kinds`. */
  viewpoints: { viewpoint: string; answers: number; byKind: number[] }[]
  ignored: (IgnoredLine & { answer: string })[]
  validity: Validity[]
}
