import { bisect } from 'simple-statistics'
import type { Interval } from '../arguments.ts'
import { type Boundary, type Endings, endingsOf } from './boundary.ts'
import { expectation, NullChance, ratesApart } from './chances.ts'

/** Figures that allow for the stop. A fixed-sample test of the same counts would overstate. */
export interface StopFigures {
  /** Two-sided. It is at most alpha exactly where the verdict is "different". */
  p: number
  /** For the first rate less the second, at a level of 1 - alpha. */
  interval: Interval
  /** An estimate of that difference whose mean over all runs is the true one. */
  unbiased: number
}

/** Orders endings by their verdict, and then by the difference seen. */
function rank(n: number, k1: number, k2: number, different: boolean): number {
  return (k1 - k2) / n + (different ? 2 * Math.sign(k1 - k2) : 0)
}

/** Gives undefined where the design does not end at these counts. */
export function figuresAt(
  { boundary, all, alpha }: { boundary: Boundary; all: Endings[]; alpha: number },
  n: number,
  k1: number,
  k2: number,
): StopFigures | undefined {
  const ending = find(all, n, k1, k2)
  if (!ending) return undefined
  const seen = rank(n, k1, k2, ending.different)
  const p = new NullChance(all, (...other) => Math.abs(rank(...other)) >= Math.abs(seen)).highest

  /** The lowest difference at which, for some base rate, a rank this high is not rare. */
  function lowest(least: number): number {
    const steps = Math.ceil(3 * Math.sqrt(all.length))
    const plausible = (gap: number) =>
      ratesApart(gap, steps).some(
        (rates) => expectation(all, rates, (...other) => +(rank(...other) >= least)) > alpha / 2,
      )
    return plausible(-1) ? -1 : bisect((gap) => (plausible(gap) ? 1 : -1), -1, 1, 100, 5e-4)
  }

  // The first block's difference is unbiased, and so is its mean over the paths that end here.
  // Paths that draw level again cancel out in pairs, which leaves those that never do.
  const leading = find(endingsOf(boundary, true), n, k1, k2)?.paths ?? 0
  return {
    p: ending.different ? Math.min(p, alpha) : Math.max(p, alpha * 1.02),
    interval: [lowest(seen), -lowest(-seen)],
    unbiased: leading && (Math.sign(k1 - k2) * leading) / ending.paths,
  }
}

function find(all: Endings[], n: number, k1: number, k2: number) {
  const endings = all[n - 1]
  const [ahead, behind] = [Math.max(k1, k2), Math.min(k1, k2)]
  const i = endings?.k1.findIndex((k, i) => k === ahead && endings.k2[i] === behind) ?? -1
  return endings && i >= 0 ? { paths: endings.paths[i]!, different: endings.different[i]! } : null
}
