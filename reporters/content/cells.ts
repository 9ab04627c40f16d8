import { range } from '../../src/base/units.ts'
import type { Rate } from '../../src/data/metrics.ts'

export const NONE = '–'

export const fraction = ({ count, n }: Rate) => (n === 0 ? NONE : `${count}/${n}`)

export const interval = (rate: Rate) => (rate.interval ? range(rate.interval) : NONE)

export const withInterval = (rate: Rate) =>
  rate.n === 0 ? NONE : `${fraction(rate)} (${interval(rate)})`
