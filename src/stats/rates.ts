import { bisect, sum } from 'simple-statistics'
import { type Interval, requireCounts, Z } from './arguments.ts'
import type { TwoByTwo } from './fisher.ts'

/** Wilson's two-sided 95% interval for `k` successes in `n` trials. */
export function wilson(k: number, n: number): Interval {
  requireCounts('wilson', k, n)
  return scoreInterval(k, n)
}

/** The same for counts that need not be whole. */
export function scoreInterval(k: number, n: number, z = Z): Interval {
  const centre = (k + z ** 2 / 2) / (n + z ** 2)
  const reach = (z * Math.sqrt((k * (n - k)) / n + z ** 2 / 4)) / (n + z ** 2)
  return [k === 0 ? 0 : centre - reach, k === n ? 1 : centre + reach]
}

/** Newcombe's two-sided 95% interval for the first rate less the second. */
export function newcombe(k1: number, n1: number, k2: number, n2: number): Interval {
  requireCounts('newcombe', k1, n1, k2, n2)
  const [p1, p2] = [k1 / n1, k2 / n2]
  const [[low1, high1], [low2, high2]] = [wilson(k1, n1), wilson(k2, n2)]
  return [p1 - p2 - Math.hypot(p1 - low1, high2 - p2), p1 - p2 + Math.hypot(high1 - p1, p2 - low2)]
}

/** Mantel and Haenszel's weights, which add up to 1. They are equal where the sizes are. */
export function weightsOf(sizes: [n1: number, n2: number][]): number[] {
  const weights = sizes.map(([n1, n2]) => (n1 * n2) / (n1 + n2))
  const total = sum(weights)
  return weights.map((weight) => weight / total)
}

/** The mean difference within strata, with Miettinen and Nurminen's 95% score interval. */
export function stratifiedDifference(tables: readonly TwoByTwo[]) {
  const weights = weightsOf(tables.map(([, n1, , n2]) => [n1, n2]))
  const mean = sum(tables.map(([k1, n1, k2, n2], i) => weights[i]! * (k1 / n1 - k2 / n2)))
  // Weights that add up to 1 only roughly must not show as a difference, or as more than all.
  const difference = Number(mean.toFixed(14)) || 0
  const rejects = (gap: number) => {
    const variance = sum(tables.map((table, i) => weights[i]! ** 2 * varianceAt(table, gap)))
    return (difference - gap) ** 2 > Z ** 2 * variance ? 1 : -1
  }
  const toward = (end: number) =>
    difference === end ? end : difference + (end - difference) * reach(end)
  const reach = (end: number) =>
    bisect((share) => rejects(difference + (end - difference) * share), 0, 1, 100, 1e-12)
  return { difference, interval: [toward(-1), toward(1)] as Interval }
}

/** The variance of a table's difference, at the likeliest rates that are `gap` apart. */
function varianceAt([k1, n1, k2, n2]: TwoByTwo, gap: number): number {
  const [p1, p2, ratio] = [k1 / n1, k2 / n2, n2 / n1]
  // The first of those rates is a root of the cubic x³ + 3bx² + 2cx + 2d.
  const a = 1 + ratio
  const b = -(a + p1 + ratio * p2 + gap * (ratio + 2)) / (3 * a)
  const c = (gap ** 2 + gap * (2 * p1 + a) + p1 + ratio * p2) / (2 * a)
  const d = (-p1 * gap * (1 + gap)) / (2 * a)
  const radius = Math.sqrt(Math.max(0, b ** 2 - (2 * c) / 3))
  const cosine = Math.max(-1, Math.min(1, (b ** 3 - b * c + d) / radius ** 3 || 0))
  const first = 2 * radius * Math.cos((Math.PI + Math.acos(cosine)) / 3) - b
  const spread = (p: number) => Math.max(0, p * (1 - p))
  return ((spread(first) / n1 + spread(first - gap) / n2) * (n1 + n2)) / (n1 + n2 - 1)
}

/** The chance that at least one of `k` trials succeeds, estimated from `c` successes in `n`. */
export function passAtK(n: number, c: number, k: number): number {
  requireDraw('passAtK', n, c, k)
  return 1 - allFrom(n, n - c, k)
}

/** The chance that all of `k` trials succeed, or pass^k, estimated from `c` successes in `n`. */
export function passAllK(n: number, c: number, k: number): number {
  requireDraw('passAllK', n, c, k)
  return allFrom(n, c, k)
}

function allFrom(n: number, some: number, k: number): number {
  let chance = 1
  for (let drawn = 0; drawn < k && chance > 0; drawn++) chance *= (some - drawn) / (n - drawn)
  return chance
}

function requireDraw(call: string, n: number, c: number, k: number): void {
  const shown = `${call}(${n}, ${c}, ${k})`
  if (![n, c, k].every(Number.isInteger) || c < 0 || c > n || k < 1) {
    throw new RangeError(`${shown}: give whole numbers with 0 <= c <= n and k >= 1.`)
  }
  if (k > n) throw new RangeError(`${shown}: too few trials. It takes at least k.`)
}
