// Estimates from trials on tasks that were drawn unevenly, and from tasks as a sample of their kind.

import { sum } from 'simple-statistics'
import { ALPHA, type Interval } from './arguments.ts'
import type { Difference } from './difference.ts'
import { intervalOf, type Spread, tailsOf, type Uncertain } from './means.ts'
import { scoreInterval } from './rates.ts'
import { tBeyond } from './student.ts'

export interface WeightedValue {
  value: number
  weight: number
}

export interface WeightedPair {
  a: number
  b: number
  weight: number
}

/**
 * What each trial of a drawn task counts for: the task stands for as many as its chance to be drawn
 * at all suggests, and its trials share that. `draws` has each task's count, and the weight of its
 * first draw. The weights of the draws themselves would add the noise of how often each came up.
 */
export function trialWeights(draws: { n: number; first: number }[]): number[] {
  const total = sum(draws.map(({ n }) => n))
  return draws.map(({ n, first }) => {
    const missed = Math.max(0, 1 - 1 / (draws.length * first)) ** total
    return 1 / (n * (1 - missed))
  })
}

export const weightOf = (values: WeightedValue[]) => sum(values.map(({ weight }) => weight))

export function weightedMean(values: WeightedValue[]): number {
  const [first] = values
  // Rounding would give equal values a spread.
  if (first && values.every(({ value }) => value === first.value)) return first.value
  return sum(values.map(({ value, weight }) => value * weight)) / weightOf(values)
}

/** Hájek's mean of at least two values, with its linearized standard error. */
function uncertainMean(values: WeightedValue[]): Uncertain {
  const [centre, n] = [weightedMean(values), values.length]
  const squares = sum(values.map(({ value, weight }) => (weight * (value - centre)) ** 2))
  return { value: centre, error: Math.sqrt((squares * n) / (n - 1)) / weightOf(values), df: n - 1 }
}

/** The same, with two values of a usual weight added to the spread, so that it is never 0. */
function withExtremes(values: WeightedValue[], extremes: [number, number]): Uncertain {
  const centre = weightedMean(values)
  const usual = weightOf(values) / values.length
  const all = [...values, ...extremes.map((value) => ({ value, weight: usual }))]
  const squares = sum(all.map(({ value, weight }) => (weight * (value - centre)) ** 2))
  return { value: centre, error: Math.sqrt(squares) / weightOf(values), df: values.length - 1 }
}

/** The number of even trials that are worth as much, by Kish's formula. */
const effectiveSize = (values: WeightedValue[]) =>
  weightOf(values) ** 2 / sum(values.map(({ weight }) => weight ** 2))

/** Wilson's interval at the number of even trials that would give the same error. */
export function weightedRate(values: WeightedValue[]): { estimate: number; interval: Interval } {
  const estimate = weightedMean(values)
  const error = values.length > 1 ? uncertainMean(values).error : 0
  const bySpread = error > 0 ? (estimate * (1 - estimate)) / error ** 2 : Infinity
  const size = Math.min(bySpread, effectiveSize(values))
  return { estimate, interval: scoreInterval(estimate * size, size) }
}

export function weightedSpread(values: WeightedValue[]): Spread {
  const n = values.length
  if (n < 2) {
    const only = values[0]?.value ?? null
    return { n, mean: only, median: only, sd: null, interval: null }
  }
  const basis = uncertainMean(values)
  const squares = values.map(({ value, weight }) => ({ value: (value - basis.value) ** 2, weight }))
  const sd = Math.sqrt((weightedMean(squares) * n) / (n - 1))
  return { n, mean: basis.value, median: weightedMedian(values), sd, interval: intervalOf(basis) }
}

function weightedMedian(values: WeightedValue[]): number {
  let left = weightOf(values) / 2
  for (const { value, weight } of values.toSorted((a, b) => a.value - b.value)) {
    left -= weight
    if (left <= 0) return value
  }
  return Number.NaN
}

/** The mean difference within pairs of trials. Null where there are fewer than two. */
export function weightedDifference(pairs: WeightedPair[], rate: boolean): Difference | null {
  if (pairs.length < 2) return null
  const of = (read: (pair: WeightedPair) => number) =>
    pairs.map((pair) => ({ value: read(pair), weight: pair.weight }))
  const gaps = of(({ a, b }) => a - b)
  const basis = rate ? withExtremes(gaps, [-1, 1]) : uncertainMean(gaps)
  const [low, high] = intervalOf(basis)
  return {
    ...tailsOf(basis),
    method: 'weighted pairs',
    means: [weightedMean(of(({ a }) => a)), weightedMean(of(({ b }) => b))],
    difference: basis.value,
    interval: rate ? [Math.max(-1, low), Math.min(1, high)] : [low, high],
    ratio: null,
    basis,
  }
}

/**
 * The 95% interval of a rate over all tasks of which these are a random sample. It takes each
 * task's rate, and is Wilson's at the number of trials that would give the same error.
 */
export function intervalAcrossTasks(tasks: WeightedValue[]): Interval {
  const { value, error, df } = withExtremes(tasks, [0, 1])
  // No spread among rates is worse than that of tasks that each give one pass or one failure.
  const least = effectiveSize(tasks)
  const widest = scoreInterval(value * least, least)
  const size = (value * (1 - value)) / error ** 2
  if (size <= least) return widest
  const [low, high] = scoreInterval(value * size, size, tBeyond(ALPHA / 2, df))
  return [Math.max(low, widest[0]), Math.min(high, widest[1])]
}
