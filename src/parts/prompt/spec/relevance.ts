const COMMON = new Set(
  `a all an and any are as assert assertion at be but by const def does equal error expect expected
  false for from function has hidden if in is it its js mjs no none not of on only or py return self
  should strict test that the this to true when with`.split(/\s+/),
)
// A runner-up that scores less than this share of the best is more likely noise than a lead.
const NEAR_THE_BEST = 0.75
// A test's name says what it is about. Its body also says how it checks that.
const NAME_WEIGHT = 4

/** Words without their endings, and pairs of letters where a script has no spaces. */
function wordsOf(text: string): Set<string> {
  const split = text.replace(/([a-z])([A-Z])/g, '$1 $2').toLowerCase()
  const words = (split.match(/[a-z]{2,}|\d{2,}/g) ?? [])
    .filter((word) => !COMMON.has(word))
    .map((word) => word.replace(/(?<=.{3})(ing|ed|es|s|e)$/, ''))
  const pairs = [...split.matchAll(/(?=([\p{sc=Han}\p{sc=Katakana}ー]{2}))/gu)]
  return new Set([...words, ...pairs.map((pair) => pair[1] as string)])
}

/** What is known of a failing test. */
export interface Clues {
  name: string
  message?: string | null
  source?: string | null
  /** The name and source of each of the task's tests. What most of them say is no clue. */
  peers?: string[]
}

/** The texts that a test most likely concerns, best first: those that share its rarest words. */
export function mostRelevant<One extends { text: string }>(all: One[], clues: Clues): One[] {
  const own = wordsOf(
    clues.name
      .split(/::| > /)
      .slice(1)
      .join(' ') || clues.name,
  )
  const more = wordsOf(`${clues.message ?? ''} ${clues.source ?? ''}`)
  const words = all.map(({ text }) => wordsOf(text))
  const peers = (clues.peers ?? []).map(wordsOf)
  const scores = all.map(() => 0)
  for (const word of new Set([...own, ...more])) {
    const holders = words.flatMap((set, index) => (set.has(word) ? index : []))
    const shared = peers.filter((set) => set.has(word)).length
    const rarity =
      Math.log((all.length + 1) / holders.length) ** 2 * (1 - shared / (peers.length + 1))
    const weight = (own.has(word) ? NAME_WEIGHT : 1) * rarity
    for (const index of holders) scores[index] = (scores[index] as number) + weight
  }
  const best = scores.reduce((a, b) => Math.max(a, b), 0)
  return all
    .map((one, index) => ({ one, score: scores[index] as number }))
    .filter(({ score }) => score > 0 && score >= best * NEAR_THE_BEST)
    .sort((a, b) => b.score - a.score)
    .map(({ one }) => one)
}
