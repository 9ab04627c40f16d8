import { hashData } from '../base/hash.ts'

/**
 * A seeded stream of numbers from 0 up to 1. The seed is hashed, so that a caller's own generator
 * with the same seed is no relation of this one.
 */
export function randomFrom(...seed: (number | string)[]): () => number {
  let state = Number.parseInt(hashData(seed).slice(0, 8), 16)
  return () => {
    state = (state + 0x9e3779b9) | 0
    let bits = Math.imul(state ^ (state >>> 16), 0x21f0aaad)
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97)
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32
  }
}

/** An index, with a chance in proportion to its weight. `uniform` is from 0 up to 1. */
export function pickWeighted(weights: Iterable<number> & ArrayLike<number>, uniform: number) {
  let total = 0
  for (const weight of weights) total += weight
  let left = uniform * total
  for (let index = 0; index < weights.length - 1; index++) {
    left -= weights[index]!
    if (left < 0) return index
  }
  return weights.length - 1
}
