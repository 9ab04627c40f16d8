// Guesses what a pair of trials will show on each task. A wrong guess costs trials, never validity.

import { sumSimple } from 'simple-statistics'
import { pickWeighted } from '../random.ts'

/** A task's earlier passes and trials. */
export interface TaskHistory {
  count: number
  n: number
}

/** The rates that a task may have, and how common each is: most are always or never solved. */
const LEVELS = [0.005, 0.1, 0.3, 0.5, 0.7, 0.9, 0.995]
const LEVEL_CHANCES = [0.33, 0.09, 0.06, 0.05, 0.06, 0.09, 0.32]
/** The share of tasks on which two arms are taken to have one rate. */
const ALIKE = 0.6
/** History may be of another agent, so some of the weight ignores it. */
const TRUST = 0.7
/** A longer history counts as this many trials, since rates drift. */
const LONGEST_HISTORY = 20

const POINTS = LEVELS.flatMap((a, j) =>
  LEVELS.map((b, k) => ({
    a,
    b,
    chance: LEVEL_CHANCES[j]! * ((1 - ALIKE) * LEVEL_CHANCES[k]! + (j === k ? ALIKE : 0)),
  })),
)

function likelihoodOf({ count, n }: TaskHistory) {
  const scale = Math.min(1, LONGEST_HISTORY / n)
  return (rate: number) => rate ** (count * scale) * (1 - rate) ** ((n - count) * scale)
}

const priors = new Map<string, number[]>()

function priorOf(history: TaskHistory = { count: 0, n: 0 }): number[] {
  const key = `${history.count}/${history.n}`
  const known = priors.get(key)
  if (known) return [...known]
  const likelihood = likelihoodOf(history)
  const informed = POINTS.map(({ a, b, chance }) => chance * (likelihood(a) + likelihood(b)))
  const total = sumSimple(informed)
  const prior = POINTS.map(({ chance }, i) => (TRUST * informed[i]!) / total + (1 - TRUST) * chance)
  priors.set(key, prior)
  return [...prior]
}

/** A rate that a task with this history may well have. `uniform` is from 0 up to 1. */
export function plausibleRate(history: TaskHistory, uniform: number): number {
  const likelihood = likelihoodOf(history)
  const chances = LEVELS.map((level, index) => LEVEL_CHANCES[index]! * likelihood(level))
  return LEVELS[pickWeighted(chances, uniform)]!
}

export class Predictor {
  /** For each task, the expected value of the first arm's outcome less the second's. */
  readonly gaps: Float64Array
  readonly variances: Float64Array
  readonly #beliefs: number[][]

  constructor(tasks: number, history: readonly (TaskHistory | undefined)[] = []) {
    this.gaps = new Float64Array(tasks)
    this.variances = new Float64Array(tasks)
    this.#beliefs = Array.from({ length: tasks }, (_, task) => priorOf(history[task] ?? undefined))
    for (let task = 0; task < tasks; task++) this.#summarize(task)
  }

  observe(task: number, first: boolean, second: boolean): void {
    const belief = this.#beliefs[task]!
    for (let index = 0; index < POINTS.length; index++) {
      const { a, b } = POINTS[index]!
      belief[index]! *= (first ? a : 1 - a) * (second ? b : 1 - b)
    }
    this.#summarize(task)
  }

  #summarize(task: number): void {
    const belief = this.#beliefs[task]!
    const total = sumSimple(belief)
    let [gap, unequal] = [0, 0]
    for (let index = 0; index < POINTS.length; index++) {
      const { a, b } = POINTS[index]!
      const chance = belief[index]! / total
      belief[index] = chance
      gap += chance * (a - b)
      unequal += chance * (a + b - 2 * a * b)
    }
    this.gaps[task] = gap
    this.variances[task] = unequal - gap ** 2
  }
}
