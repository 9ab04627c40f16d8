import { distance } from 'fastest-levenshtein'
import { lostTerms, protect } from './terms.ts'

// The edit distance takes the square of the length.
const COMPARED_CHARACTERS = 20_000

/** A prompt against the spec that it stands for. */
export interface Departure {
  /** The prompt's length in characters, as a share of the original's. */
  length: number
  terms: { kept: number; total: number }
}

/** `own` are the user's further terms. */
export function departureOf(original: string, prompt: string, own: readonly string[]): Departure {
  const terms = [...new Map(protect(original, own).terms.map((term) => [term.core, term])).values()]
  const size = (text: string) => [...text.trim()].length
  return {
    length: size(prompt) / size(original),
    terms: { kept: terms.length - lostTerms(terms, prompt, own).length, total: terms.length },
  }
}

/** From 0 to 1, by edit distance. Terms count as one letter, so that shared code hides nothing. */
export function likeness(a: string, b: string): number {
  const [first = '', second = ''] = [a, b].map((text) =>
    protect(text.slice(0, COMPARED_CHARACTERS))
      .masked.replace(/⟦\d+⟧/g, '#')
      .replace(/\s+/g, ' ')
      .trim(),
  )
  return 1 - distance(first, second) / Math.max(1, first.length, second.length)
}
