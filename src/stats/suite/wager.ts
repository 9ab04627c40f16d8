// Two bets on drawn pairs: one that the first arm is higher over the suite, and one that it is lower.
//
// Each pair gives a score whose mean is the true difference D, whatever the predictor says. A bet
// multiplies its wealth by 1 ± stake × score, and so can't expect to grow faster than
// exp(± stake × D). By Ville's inequality it ever gets c times ahead of that with a chance of at
// most 1/c. The test, the interval and the power all follow from this, at any time of stopping.

import { ALPHA, type Interval, POWER } from '../arguments.ts'
import { Predictor, type TaskHistory } from './predictor.ts'

/** The most of its wealth that a bet can lose on one pair. */
const MOST_AT_RISK = 0.9
/** The predictor's variance counts as this much evidence, against the variance that is seen. */
const PREDICTOR_EVIDENCE = 4
const RULED_OUT = Math.log(1 / (1 - POWER))

/** The first arm less the second, over all of a suite's tasks. */
export interface SuiteFigures {
  difference: number
  /** At 95%, whenever it is read. */
  interval: Interval
  p: number
}

export interface WagerSettings {
  tasks: number
  /** The smallest difference that is worth finding. */
  detect: number
  /** The difference that the stakes are sized for. It is at most `detect`. */
  aim: number
  /** The number of wagers that share the chance of a false positive. */
  family: number
  history: readonly (TaskHistory | undefined)[] | undefined
}

const clamp = (value: number, [low, high]: Interval) => Math.min(high, Math.max(low, value))

export class Wager {
  pairs = 0
  /** The logarithm of the wealth of the bet on a higher first arm. */
  up = 0
  /** A gain of `detect` has been ruled out, as surely as the power needs. */
  notHigher = false
  notLower = false
  #down = 0
  /** The like for two more bets: that the gain is below `detect`, and that the loss is. */
  #smallGain = 0
  #smallLoss = 0
  #richest = 0
  #staked = 0
  #scores = 0
  #seenSquares = PREDICTOR_EVIDENCE
  #foreseenSquares = PREDICTOR_EVIDENCE
  readonly #settings: WagerSettings
  readonly #predictor: Predictor

  constructor(settings: WagerSettings) {
    this.#settings = settings
    this.#predictor = new Predictor(settings.tasks, settings.history)
  }

  /** How often to draw each task next, where 1 is an even share. No task is ever left out. */
  shares(): Float64Array {
    const { gaps, variances } = this.#predictor
    const { tasks, detect } = this.#settings
    const shares = new Float64Array(tasks)
    let total = 0
    for (let task = 0; task < tasks; task++) {
      const surprise = 1 + Math.abs(gaps[task]!)
      shares[task] = Math.sqrt(variances[task]! + detect * surprise * surprise)
      total += shares[task]!
    }
    for (let task = 0; task < tasks; task++) shares[task]! *= tasks / total
    return shares
  }

  /** Takes pairs in the order of their draws. `shares` are those by which this task was drawn. */
  record(task: number, shares: Float64Array, first: boolean, second: boolean): void {
    const { detect, aim } = this.#settings
    const { centre, square, reach } = this.#outlook(shares)
    const likelySquare = (square * this.#seenSquares) / this.#foreseenSquares
    // Validity rests on this: nothing above has looked at the task or its outcomes.
    const stake = Math.min(aim / likelySquare, MOST_AT_RISK / reach)

    const surprise = Number(first) - Number(second) - this.#predictor.gaps[task]!
    const score = centre + surprise / shares[task]!
    this.pairs++
    this.up += Math.log1p(stake * score)
    this.#down += Math.log1p(-stake * score)
    this.#richest = Math.max(this.#richest, this.up, this.#down)
    this.#staked += stake
    this.#scores += score
    this.#seenSquares += score ** 2
    this.#foreseenSquares += square
    this.#smallGain += Math.log1p(stake * (detect - score))
    this.#smallLoss += Math.log1p(stake * (detect + score))
    this.notHigher ||= this.#smallGain >= RULED_OUT
    this.notLower ||= this.#smallLoss >= RULED_OUT
    this.#predictor.observe(task, first, second)
  }

  figures(): SuiteFigures {
    const sides = 2 * this.#settings.family
    const goal = Math.log(sides / ALPHA)
    const interval: Interval = [
      clamp((this.up - goal) / this.#staked, [-1, 1]),
      clamp((goal - this.#down) / this.#staked, [-1, 1]),
    ]
    return {
      difference: clamp(this.#scores / Math.max(1, this.pairs), interval),
      interval,
      p: Math.min(1, sides * Math.exp(-this.#richest)),
    }
  }

  /** The next score's predicted mean and mean square, and the largest size that it can have. */
  #outlook(shares: Float64Array) {
    const { gaps, variances } = this.#predictor
    const { tasks } = this.#settings
    let [gap, variance, reach] = [0, 0, 0]
    for (let task = 0; task < tasks; task++) {
      gap += gaps[task]!
      variance += variances[task]! / shares[task]!
      reach = Math.max(reach, (1 + Math.abs(gaps[task]!)) / shares[task]!)
    }
    const centre = gap / tasks
    return { centre, square: variance / tasks + centre ** 2, reach: reach + Math.abs(centre) }
  }
}
