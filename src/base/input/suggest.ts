import { distance } from 'fastest-levenshtein'

/** The candidate that `word` is most likely a slip for, if any is close. */
export function closest(word: string, candidates: readonly string[]): string | undefined {
  const typed = word.toLowerCase()
  const scored = candidates.map((candidate) => {
    const known = candidate.toLowerCase()
    const part = Math.min(typed.length, known.length) > 3
    const contained = part && (typed.includes(known) || known.includes(typed))
    const edits = distance(typed, known)
    const allowed = Math.min(typed.length, known.length) < 3 ? 0 : 2 + Number(known.length > 7)
    return { candidate, edits, close: contained || edits <= allowed }
  })
  return scored.filter(({ close }) => close).sort((a, b) => a.edits - b.edits)[0]?.candidate
}

/** A sentence that points from a mistyped word to the right one, or else to all of them. */
export function suggest(word: string, candidates: readonly string[]): string {
  const best = closest(word, candidates)
  return best ? `Did you mean "${best}"?` : `Use one of: ${candidates.join(', ')}.`
}
