import type { TrialFigures } from '../../data/record.ts'
import { valuesOf } from './quantity.ts'

/** The share of counted trials that had completed by each time, from 0 to `untilMs`. */
export function completionCurve(
  trials: TrialFigures[],
  untilMs: number,
): { ms: number; share: number }[] {
  const counted = valuesOf(trials, { on: 'completed' }).length
  if (counted === 0) return []
  const times = valuesOf(trials, { on: 'agentMs', over: 'completed' }).sort((a, b) => a - b)
  const steps = times.map((ms, index) => ({ ms, share: (index + 1) / counted }))
  return [{ ms: 0, share: 0 }, ...steps, { ms: untilMs, share: times.length / counted }]
}
