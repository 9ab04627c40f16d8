import { percent, range } from '../../src/base/units.ts'
import type { Rate } from '../../src/data/metrics.ts'

export const NONE = '–'

export function fraction({ count, n, weighted }: Rate): string {
  if (weighted !== undefined) return `${percent(weighted)} of ${n}`
  return n === 0 ? NONE : `${count}/${n}`
}

/** Empty in the row of a single task. */
export function acrossTasksCell({ n, acrossTasks }: Rate): string {
  if (acrossTasks === undefined) return ''
  return n === 0 ? NONE : acrossTasks ? range(acrossTasks) : 'too few'
}

export const interval = (rate: Rate) => (rate.interval ? range(rate.interval) : NONE)

export const withInterval = (rate: Rate) =>
  rate.n === 0 ? NONE : `${fraction(rate)} (${interval(rate)})`
