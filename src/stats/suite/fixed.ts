// What a fixed design needs on a suite. Its test compares like with like, so only the chance that
// two trials of one task disagree matters, and not how the tasks differ from each other.

import { bisect, probit } from 'simple-statistics'
import { ALPHA, POWER } from '../arguments.ts'
import type { TaskHistory } from './predictor.ts'

/** That chance at a rate of 50%, where it is highest. */
const MOST_DISAGREEMENT = 0.5

/** The unbiased estimate for one task. With fewer than two trials, it takes the worst. */
export function disagreementOf({ count, n }: TaskHistory): number {
  return n < 2 ? MOST_DISAGREEMENT : (2 * count * (n - count)) / (n * (n - 1))
}

/** About how many trials an arm the stratified exact test needs, for 80% power at `gap`. */
export function trialsToDetect(disagreement: number, gap: number, alpha = ALPHA): number {
  // Arms that are `gap` apart must disagree about that often.
  const alike = Math.max(disagreement, Math.min(gap, MOST_DISAGREEMENT))
  const apart = Math.max(0, alike - gap ** 2 / 2)
  const reach = probit(1 - alpha / 2) * Math.sqrt(alike) + probit(POWER) * Math.sqrt(apart)
  return ((reach + Math.sqrt(reach ** 2 + 2 * gap)) / (2 * gap)) ** 2
}

/** The disagreement after a change that moves the mean by `gap`, as far as it may go. */
export const afterShift = (disagreement: number, gap: number) =>
  Math.min(MOST_DISAGREEMENT, disagreement + gap)

/** The smallest difference that `n` trials an arm find. Null where none would be found. */
export function gapDetected(disagreement: number, n: number, alpha = ALPHA): number | null {
  const surplus = (gap: number) => n - trialsToDetect(afterShift(disagreement, gap), gap, alpha)
  return surplus(1) < 0 ? null : bisect(surplus, 1e-9, 1, 100, 1e-5)
}
