import { mean, median, sampleStandardDeviation, sum } from 'simple-statistics'
import { ALPHA, type Interval, POWER, requireValues } from './arguments.ts'
import type { Tails } from './fisher.ts'
import { tBeyond, tTail } from './student.ts'

/** All that a test needs of some values. `sd` is 0 where there is only one. */
export interface Moments {
  n: number
  mean: number
  sd: number
}

/** A value with its standard error, which has `df` degrees of freedom. */
export interface Uncertain {
  value: number
  error: number
  df: number
}

export interface Spread {
  n: number
  /** The mean is null where there are no values. */
  mean: number | null
  median: number | null
  /** The sample's. Like the interval, null where there are fewer than two values. */
  sd: number | null
  /** Student's, for the mean, at 95%. */
  interval: Interval | null
}

export function momentsOf(values: readonly number[]): Moments {
  const [first = 0] = values
  // Rounding in the mean would give equal values a spread, and a tiny p-value with it.
  if (values.every((value) => value === first)) return { n: values.length, mean: first, sd: 0 }
  return { n: values.length, mean: mean([...values]), sd: sampleStandardDeviation([...values]) }
}

/** The mean, median, standard deviation and interval of some values, as far as they go. */
export function spread(values: readonly number[]): Spread {
  requireValues('spread', values, 0)
  const { n, mean, sd } = momentsOf(values)
  return {
    n,
    mean: n > 0 ? mean : null,
    median: n > 0 ? median([...values]) : null,
    sd: n > 1 ? sd : null,
    interval: n > 1 ? meanInterval(values) : null,
  }
}

/** Student's two-sided 95% interval for the mean. */
export function meanInterval(xs: readonly number[]): Interval {
  requireValues('meanInterval', xs, 2)
  return intervalOf(weighted([[1, momentsOf(xs)]]))
}

/** Welch's two-sided test, and its 95% interval for the first mean less the second. */
export function welch(xs: readonly number[], ys: readonly number[]) {
  requireValues('welch', xs, 2)
  requireValues('welch', ys, 2)
  const difference = weighted([
    [1, momentsOf(xs)],
    [-1, momentsOf(ys)],
  ])
  return { p: tailsOf(difference).p, interval: intervalOf(difference) }
}

/** A weighted sum of independent means, with Satterthwaite's degrees of freedom. */
export function weighted(terms: [weight: number, Moments][]): Uncertain {
  const variances = terms.map(([weight, { n, sd }]) => (weight * sd) ** 2 / n)
  const variance = sum(variances)
  const shares = terms.map(([, { n }], i) => (variances[i]! / variance) ** 2 / (n - 1))
  return {
    value: sum(terms.map(([weight, { mean }]) => weight * mean)),
    error: Math.sqrt(variance),
    df: 1 / sum(shares),
  }
}

export function intervalOf({ value, error, df }: Uncertain): Interval {
  const reach = error === 0 ? 0 : error * tBeyond(ALPHA / 2, df)
  return [value - reach, value + reach]
}

/** Tests whether the true value is 0. */
export function tailsOf({ value, error, df }: Uncertain): Tails {
  const tail = (sign: number) =>
    error === 0 ? +(sign * value <= 0) : tTail((sign * value) / error, df)
  const [pLower, pHigher] = [tail(-1), tail(1)]
  return { p: Math.min(1, 2 * Math.min(pLower, pHigher)), pLower, pHigher }
}

/** About the smallest true value, in standard errors, that a t test finds with 80% power. */
export function detectableErrors(df: number, alpha = ALPHA): number {
  return tBeyond(alpha / 2, df) + tBeyond(1 - POWER, df)
}
