/** Chances of the whole numbers from `first` on. Tails too thin to matter are left off. */
export interface Distribution {
  first: number
  chances: number[]
}

const NEGLIGIBLE = 1e-300

/** `ratio(k)` is the chance of k + 1 over that of k. Working from the mode, nothing overflows. */
function fromMode(mode: number, ratio: (k: number) => number): Distribution {
  const above = []
  for (let k = mode, chance = 1; chance > NEGLIGIBLE; chance *= ratio(k++)) above.push(chance)
  const below = []
  for (let k = mode - 1, chance = 1 / ratio(k); chance > NEGLIGIBLE; chance /= ratio(--k)) {
    below.push(chance)
  }
  const chances = below.reverse().concat(above)
  const total = chances.reduce((a, b) => a + b)
  return { first: mode - below.length, chances: chances.map((chance) => chance / total) }
}

export function binomial(n: number, p: number): Distribution {
  if (p === 0 || p === 1) return { first: n * p, chances: [1] }
  const mode = Math.min(n, Math.floor((n + 1) * p))
  return fromMode(mode, (k) => ((n - k) * p) / ((k + 1) * (1 - p)))
}

/** How many of `total` successes fall to the first of two arms, if the arms are alike. */
export function hypergeometric(total: number, n1: number, n2: number) {
  const mode = Math.floor(((total + 1) * (n1 + 1)) / (n1 + n2 + 2))
  return fromMode(mode, (k) => ((total - k) * (n1 - k)) / ((k + 1) * (n2 - total + k + 1)))
}

export function chanceOf({ first, chances }: Distribution, k: number): number {
  return chances[k - first] ?? 0
}

/** The distribution of the sum of two independent counts. */
export function convolve(a: Distribution, b: Distribution): Distribution {
  const chances = Array<number>(a.chances.length + b.chances.length - 1).fill(0)
  for (const [i, x] of a.chances.entries()) {
    for (let j = 0; x > 0 && j < b.chances.length; j++) chances[i + j]! += x * b.chances[j]!
  }
  return { first: a.first + b.first, chances }
}
