// Decides which task is drawn next, for which variant, and when a verdict is in.

import { ALPHA } from '../arguments.ts'
import { pickWeighted, randomFrom } from '../random.ts'
import type { TaskHistory } from './predictor.ts'
import { type SuiteFigures, Wager } from './wager.ts'

/** Why a variant gets no more pairs. */
export type DrawEnding =
  | 'different'
  /** A difference of `detect` has been ruled out. In a race, only a gain of it. */
  | 'inconclusive'
  /** The margins have been shown, and nothing else was asked for. */
  | 'margin'
  | 'limit'
  /** Another variant has won the race. */
  | 'overtaken'

/** How far below and above 0 the interval must end, before a comparison may end with no difference. */
export interface Margins {
  loss?: number
  gain?: number
  /** To show them is enough, even if a difference of `detect` may yet be found. */
  suffice?: boolean
}

export interface ContestSettings {
  tasks: number
  detect: number
  seed: number
  history?: readonly (TaskHistory | undefined)[]
  /** Makes it a race of this many variants, in which only a gain counts. */
  variants?: number
  margins?: Margins
  /** The most pairs that a variant gets. */
  maxPairs?: number
}

/** The fewest pairs that a run draws before the oldest of them has its outcomes. */
export const LEAST_AHEAD = 8

/** Stakes that are sized for a larger difference would never show a small margin. */
const aimOf = (detect: number, { loss = 1, gain = 1 }: Margins = {}) => Math.min(detect, loss, gain)

/** A number of pairs that a verdict comes well before, even where every trial is a coin's toss. */
export const safetyLimit = (detect: number, margins?: Margins) =>
  Math.min(100_000, Math.ceil(60 / aimOf(detect, margins) ** 2))

/** One trial of a variant and one of the control, on one task. */
export interface DrawnPair {
  variant: number
  task: number
  /** The number of both trials on that task, from 1. Variants share the control's. */
  number: number
  /** What the pair counts for in a mean over the suite. */
  weight: number
}

interface Draw extends Omit<DrawnPair, 'variant'> {
  shares: Float64Array
}

interface Entrant {
  wager: Wager
  /** The pairs that it has been given, recorded or not. */
  given: number
  ending: DrawEnding | null
}

export interface Standing extends SuiteFigures {
  pairs: number
  /** Null while it goes on. */
  ending: DrawEnding | null
}

export class Contest {
  /** The pairs that are drawn and not yet recorded, the oldest first. */
  pending: DrawnPair[] = []
  readonly #settings: ContestSettings
  readonly #entrants: Entrant[]
  /** Every variant goes through these same draws, from the first. */
  readonly #draws: Draw[] = []
  readonly #timesDrawn: number[]
  readonly #random: () => number

  constructor(settings: ContestSettings) {
    const { tasks, detect, seed, history, variants = 1, margins } = settings
    const aim = aimOf(detect, margins)
    this.#settings = settings
    this.#entrants = Array.from({ length: variants }, () => ({
      wager: new Wager({ tasks, detect, aim, history, family: variants }),
      given: 0,
      ending: null,
    }))
    this.#timesDrawn = Array(tasks).fill(0)
    this.#random = randomFrom('draws', seed)
  }

  get ended(): boolean {
    return this.#entrants.every(({ ending }) => ending)
  }

  standing(variant: number): Standing {
    const { wager, ending } = this.#entrants[variant]!
    return { ...wager.figures(), pairs: wager.pairs, ending }
  }

  /** Draws a pair for the variant that is furthest ahead. Gives nothing where none may have one. */
  draw(): DrawnPair | undefined {
    const { maxPairs = Infinity } = this.#settings
    const [leader] = this.#entrants
      .filter(({ ending, given }) => !ending && given < maxPairs)
      .sort((a, b) => b.wager.up - a.wager.up || a.given - b.given)
    if (!leader) return undefined
    if (leader.given === this.#draws.length) this.#drawTask(leader.wager.shares())
    const { task, number, weight } = this.#draws[leader.given++]!
    const pair = { variant: this.#entrants.indexOf(leader), task, number, weight }
    this.pending.push(pair)
    return pair
  }

  /** Draws until that many pairs are pending, or no more may be. */
  drawUpTo(pairs: number): void {
    while (this.pending.length < pairs && this.draw());
  }

  /** Takes the outcomes of the oldest pending pair: the variant's, then the control's. */
  record(first: boolean, second: boolean): void {
    const { variant } = this.pending.shift() as DrawnPair
    const entrant = this.#entrants[variant]!
    const { task, shares } = this.#draws[entrant.wager.pairs]!
    entrant.wager.record(task, shares, first, second)
    entrant.ending = this.#endingOf(entrant.wager)
    if (!entrant.ending) return
    if (entrant.ending === 'different')
      for (const other of this.#entrants) other.ending ??= 'overtaken'
    this.pending = this.pending.filter((pair) => !this.#entrants[pair.variant]?.ending)
  }

  #drawTask(shares: Float64Array): void {
    const task = pickWeighted(shares, this.#random())
    const number = ++this.#timesDrawn[task]!
    this.#draws.push({ task, number, weight: 1 / shares[task]!, shares })
  }

  #endingOf(wager: Wager): DrawEnding | null {
    const { variants, margins = {}, maxPairs } = this.#settings
    const { loss = Infinity, gain = Infinity, suffice } = margins
    const { p, interval } = wager.figures()
    if (p <= ALPHA && (!variants || interval[0] >= 0)) return 'different'
    const shown = interval[0] > -loss && interval[1] < gain
    if (shown && suffice) return 'margin'
    if (shown && wager.notHigher && (variants || wager.notLower)) return 'inconclusive'
    return wager.pairs === maxPairs ? 'limit' : null
  }
}
