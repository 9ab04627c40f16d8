import { requireCounts } from './arguments.ts'
import { chanceOf, convolve, hypergeometric } from './distributions.ts'

export type TwoByTwo = readonly [k1: number, n1: number, k2: number, n2: number]

export interface Tails {
  /** Two-sided. */
  p: number
  /** One-sided, against the first arm's being lower, and against its being higher. */
  pLower: number
  pHigher: number
}

// Tables that are equally likely must not be parted by rounding.
const TIE = 1 + 1e-7

/** The two-sided p-value of Fisher's exact test. */
export function fisher(k1: number, n1: number, k2: number, n2: number): number {
  requireCounts('fisher', k1, n1, k2, n2)
  return exactTest([[k1, n1, k2, n2]]).p
}

/** Fisher's test within strata: the exact form of the Cochran–Mantel–Haenszel test. */
export function exactTest(tables: readonly TwoByTwo[]): Tails {
  const sums = tables.map(([k1, n1, k2, n2]) => hypergeometric(k1 + k2, n1, n2)).reduce(convolve)
  const seen = tables.reduce((sum, [k1]) => sum + k1, 0)
  const most = chanceOf(sums, seen) * TIE
  const whole = sums.chances.reduce((a, b) => a + b)
  const share = (counts: (k: number, chance: number) => boolean) =>
    sums.chances.reduce(
      (sum, chance, i) => sum + (counts(sums.first + i, chance) ? chance : 0),
      0,
    ) / whole
  return {
    p: share((_, chance) => chance <= most),
    pLower: share((k) => k <= seen),
    pHigher: share((k) => k >= seen),
  }
}
