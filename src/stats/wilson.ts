export type Interval = [low: number, high: number]

// The 97.5th percentile of the normal distribution.
const Z = 1.959963984540054

/** Wilson's two-sided 95% interval for `k` successes in `n` trials. */
export function wilson(k: number, n: number): Interval {
  if (!Number.isInteger(k) || !Number.isInteger(n) || n < 1 || k < 0 || k > n) {
    throw new RangeError(`wilson(${k}, ${n}): give whole numbers with 0 <= k <= n and n >= 1.`)
  }
  const centre = (k + Z ** 2 / 2) / (n + Z ** 2)
  const reach = (Z * Math.sqrt((k * (n - k)) / n + Z ** 2 / 4)) / (n + Z ** 2)
  return [k === 0 ? 0 : centre - reach, k === n ? 1 : centre + reach]
}
