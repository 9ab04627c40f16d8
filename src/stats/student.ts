import { bisect, gammaln } from 'simple-statistics'

/** The chance that Student's t exceeds `t`. */
export function tTail(t: number, df: number): number {
  if (Math.abs(t) === Infinity) return Number(t < 0)
  const half = betaShare(df / (df + t * t), (t * t) / (df + t * t), df / 2, 0.5) / 2
  return t > 0 ? half : 1 - half
}

/** The regularized incomplete beta function. `y` is 1 - x, which a subtraction would blur. */
function betaShare(x: number, y: number, a: number, b: number): number {
  // The fraction converges quickly only below this point, and the function is symmetric.
  if (x > (a + 1) / (a + b + 2)) return 1 - betaShare(y, x, b, a)
  const logFront = gammaln(a + b) - gammaln(a) - gammaln(b) + a * Math.log(x) + b * Math.log(y)
  return Math.exp(logFront) / (a * betaFraction(x, a, b))
}

/** The continued fraction of DLMF 8.17.22, by Lentz's method. */
function betaFraction(x: number, a: number, b: number): number {
  let [value, above, below] = [1, 1, 0]
  for (let k = 1, change = 0; Math.abs(change - 1) > 1e-15 && k < 10_000; k++) {
    const m = k >> 1
    const term = (x * (k % 2 ? -(a + m) * (a + b + m) : m * (b - m))) / ((a + k - 1) * (a + k))
    below = 1 / (1 + term * below)
    above = 1 + term / above
    change = above * below
    value *= change
  }
  return value
}

const quantiles = new Map<string, number>()

/** The t that is exceeded with chance `tail`, which is at most a half. */
export function tBeyond(tail: number, df: number): number {
  const key = `${tail} ${df}`
  const t = quantiles.get(key) ?? bisect((t) => tTail(t, df) - tail, 0, 1e7, 100, 1e-11)
  quantiles.set(key, t)
  return t
}
