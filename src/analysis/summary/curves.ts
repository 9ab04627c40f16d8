import type { TrialFigures } from '../../data/record.ts'
import { weightOf } from '../../stats/weighted.ts'
import { weightedValuesOf } from './quantity.ts'

/** The share of counted trials that had completed by each time, from 0 to `untilMs`. */
export function completionCurve(
  trials: TrialFigures[],
  untilMs: number,
): { ms: number; share: number }[] {
  const counted = weightOf(weightedValuesOf(trials, { on: 'completed' }))
  if (counted === 0) return []
  const times = weightedValuesOf(trials, { on: 'agentMs', over: 'completed' })
  let done = 0
  const steps = times
    .sort((a, b) => a.value - b.value)
    .map(({ value, weight }) => {
      done += weight
      return { ms: value, share: done / counted }
    })
  return [{ ms: 0, share: 0 }, ...steps, { ms: untilMs, share: done / counted }]
}
