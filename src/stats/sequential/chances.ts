import type { Rates } from '../arguments.ts'
import type { Endings } from './boundary.ts'
import { likelihoods } from './lattice.ts'

/** How an ending reads, with `k1` the first arm's count. */
export type Statistic = (n: number, k1: number, k2: number, different: boolean) => number

/** The exact mean of `score` over all endings, at two true rates. */
export function expectation(all: Endings[], [p1, p2]: Rates, score: Statistic): number {
  const [first, second] = [likelihoods(p1, all.length), likelihoods(p2, all.length)]
  let sum = 0
  for (const { n, k1, k2, paths, different } of all) {
    const [a, b] = [first(n), second(n)]
    for (let i = 0; i < paths.length; i++) {
      const [ahead, behind, found] = [k1[i]!, k2[i]!, different[i] as boolean]
      let value = a[ahead]! * b[behind]! * score(n, ahead, behind, found)
      if (ahead > behind) value += a[behind]! * b[ahead]! * score(n, behind, ahead, found)
      sum += paths[i]! * value
    }
  }
  return sum
}

/** The chance of the endings that `counts`, as a function of a rate that both arms share. */
export class NullChance {
  /** Paths by total, each carried on to the last block. */
  readonly #paths: Float64Array

  /** `counts` must not care which arm leads. */
  constructor(all: Endings[], counts: (...ending: Parameters<Statistic>) => boolean) {
    let byTotal = new Float64Array(1)
    for (const { n, k1, k2, paths, different } of all) {
      const before = byTotal
      byTotal = new Float64Array(2 * n + 1).map(
        (_, t) => ((before[t] ?? 0) + (before[t - 2] ?? 0)) / 2 + (before[t - 1] ?? 0),
      )
      for (let i = 0; i < paths.length; i++) {
        const [ahead, behind] = [k1[i]!, k2[i]!]
        if (!counts(n, ahead, behind, different[i] as boolean)) continue
        const both = paths[i]! * (ahead > behind ? 2 : 1)
        byTotal[ahead + behind] = byTotal[ahead + behind]! + both
      }
    }
    this.#paths = byTotal
  }

  at(p: number): number {
    const trials = this.#paths.length - 1
    const chances = likelihoods(p, trials)(trials)
    let sum = 0
    for (let total = 0; total <= trials; total++) sum += this.#paths[total]! * chances[total]!
    return sum
  }

  /**
   * A bound at every rate, not only those of a grid. In the angle 2·asin(√p), the chance is a
   * trigonometric polynomial, so Bernstein's inequality limits how far it can rise between points.
   */
  get highest(): number {
    const pointsPerDegree = 24
    const rates = commonRates(pointsPerDegree * (this.#paths.length - 1))
    const seen = rates.reduce((most, p) => Math.max(most, this.at(p)), 0)
    return Math.min(1, seen / (1 - (Math.PI / pointsPerDegree) ** 2 / 8))
  }
}

/** Rates from 0 to 1, in steps that are equally hard to tell apart. */
export function commonRates(steps: number): number[] {
  return Array.from({ length: steps + 1 }, (_, i) => Math.sin((Math.PI / 2) * (i / steps)) ** 2)
}

/** Pairs of rates from the lowest to the highest, with the first `gap` above the second. */
export function ratesApart(gap: number, steps: number): Rates[] {
  return commonRates(steps).map((share) => {
    const low = (1 - Math.abs(gap)) * share
    return [Math.min(1, low + Math.max(gap, 0)), Math.min(1, low + Math.max(-gap, 0))]
  })
}
