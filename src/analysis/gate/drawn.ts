// What a gate can ask of arms whose tasks were drawn.

import type { Contrast, Quantity } from '../../data/comparison.ts'
import type { Difference } from '../../stats/difference.ts'
import { weightedDifference } from '../../stats/weighted.ts'
import { drawnPairsOf, type Pair } from '../summary/contrast.ts'
import { isRate } from '../summary/quantity.ts'
import type { MatcherName } from './misuse.ts'
import { Undecidable } from './verdict.ts'

export const NOT_FOR_THE_STOP =
  'Its interval allows for the uneven draws, but not for the stop, which only the comparison’s own does.'

/** Refuses what the draws can't support. */
export function requireDrawable(
  arm: string,
  matcher: MatcherName,
  { perTask, across }: { perTask?: boolean; across?: 'tasks' },
): void {
  const unfit =
    (perTask && 'perTask') || (across && 'across') || (matcher === 'toMatchBaseline' && matcher)
  if (!unfit) return
  throw new Undecidable(
    `Arm "${arm}" draws its tasks, and may run some once or never, so ${unfit} has too little to go by. Use an arm with a fixed n.`,
  )
}

/** Throws unless these two arms were drawn as pairs, by one of `comparisons`. */
export function requirePaired(
  { arms, pairs }: Contrast,
  comparisons: (Contrast & { detect?: number })[],
): void {
  const paired = comparisons.some(
    (one) => one.detect && pairs.length === 1 && arms.every((name) => one.arms.includes(name)),
  )
  if (paired) return
  throw new Undecidable(
    `"${arms.join('" and "')}" were not drawn as pairs, so no test of them is valid. A drawn arm can be set only against its partner in compare(), or its control in race().`,
  )
}

/** For a rate or measure on which the comparison did not decide. */
export function drawnDifference(pair: Pair, quantity: Quantity, names: string): Difference {
  const difference = weightedDifference(drawnPairsOf(pair, quantity), isRate(quantity.on))
  if (difference) return difference
  throw new Undecidable(`${names}: there are too few pairs of trials to compare.`)
}
