import { mean, probit, sum } from 'simple-statistics'
import { plural } from '../../base/units.ts'
import type { Quantity } from '../../data/comparison.ts'
import { DECIDING_RATES } from '../../data/metrics.ts'
import { POWER, Z } from '../../stats/arguments.ts'
import type { Difference, Stratum } from '../../stats/difference.ts'
import { countOf } from '../../stats/difference.ts'
import { roughSampleSize } from '../../stats/power.ts'
import { afterShift, disagreementOf, trialsToDetect } from '../../stats/suite/fixed.ts'
import { formatGap, formatValue, isRate } from './quantity.ts'

// Where the arms came out level, this is the difference that the advice is about.
const NOTABLE = 0.1

export interface Needed {
  /** For an 80% chance of a verdict, if the truth is as it was seen. */
  count: number
  of: 'trials an arm' | 'tasks'
  text: string
}

type Question = Quantity & { margin?: number; across?: 'tasks' }

/**
 * What would settle an inconclusive comparison, at a false-positive rate of `alpha`. Given the
 * `loss` that was seen, it is what would rule out a loss of the margin.
 */
export function neededFor(
  question: Question,
  strata: Stratum[],
  seen: Difference,
  alpha: number,
  loss: number | false = false,
): Needed | null {
  const { on, margin, across } = question
  const now = across ? strata.length : sum(strata.map(([a, b]) => Math.min(a.n, b.n)))
  const [a, b] = seen.means
  const step = isRate(on) ? NOTABLE : NOTABLE * a
  const other = seen.difference !== 0 ? b : a + (a >= step ? -step : step)
  const exact = isRate(on) && !across
  const byErrors = (errors: number, gap: number) =>
    seen.basis ? now * ((errors * seen.basis.error) / gap) ** 2 + 2 : Infinity

  // On a suite, tasks that always or never pass add nothing to the noise.
  const disagreement =
    exact && strata.length > 1
      ? mean(
          strata.map(([x, y]) => disagreementOf({ count: countOf(x) + countOf(y), n: x.n + y.n })),
        )
      : undefined

  function toTellApart(): number {
    if (disagreement !== undefined) {
      const unseen = seen.difference === 0 ? afterShift(disagreement, step) : 0
      return trialsToDetect(Math.max(disagreement, unseen), Math.abs(a - other), alpha)
    }
    if (exact) return roughSampleSize([a, other], alpha)
    if (seen.basis) return byErrors(probit(1 - alpha / 2) + probit(POWER), Math.abs(a - other))
    if (seen.difference === 0) return Infinity
    return across || now === strata.length ? Math.log2(2 / alpha) : roughSampleSize([1, 0], alpha)
  }

  function toShowAlike(room: number): number {
    // Where either end of the interval can cross the margin, each gets half of the chance to miss.
    const errors = Z + probit(loss === false ? (1 + POWER) / 2 : POWER)
    if (!exact) return byErrors(errors, room)
    const p = mean([a, b])
    if (disagreement !== undefined) {
      // The interval's end lies where the arms would be a margin apart, and disagree the more.
      const atMargin = Math.max(disagreement, afterShift(disagreement, margin ?? 0))
      return ((Z * Math.sqrt(atMargin) + (errors - Z) * Math.sqrt(disagreement)) / room) ** 2
    }
    return Math.max(2 * p * (1 - p) * (errors / room) ** 2, Z ** 2 / room)
  }

  const room = (margin ?? 0) - (loss === false ? Math.abs(seen.difference) : loss)
  const onlyAlike = loss !== false || (margin !== undefined && seen.difference === 0)
  const apart = onlyAlike ? Infinity : toTellApart()
  const alike = room > 0 ? toShowAlike(room) : Infinity
  const count = roundUp(Math.max(now + 1, Math.min(apart, alike)))
  if (!Number.isFinite(count)) return null
  const aim =
    alike < apart
      ? `${loss === false ? 'Showing that they are within' : 'Ruling out a loss of'} ${formatGap(on, margin ?? 0)}`
      : `Telling ${formatValue(on, a)} from ${formatValue(on, other)}`
  const each = strata.length > 1 ? ` (n = ${Math.ceil(count / strata.length)})` : ''
  const size = across ? plural(count, 'task') : `${plural(count, 'trial')} an arm${each}`
  const cheaper =
    disagreement !== undefined && DECIDING_RATES.some((rate) => rate === on)
      ? ' stopEarly: { detect } often takes fewer: npx trials plan compares them.'
      : ''
  return {
    count,
    of: across ? 'tasks' : 'trials an arm',
    text: `${aim} takes about ${size}.${cheaper}`,
  }
}

/** Large counts rest on noisy estimates, and get two digits. */
function roundUp(count: number): number {
  const unit = count < 1000 ? 1 : 10 ** (Math.floor(Math.log10(count)) - 1)
  return Math.ceil(count / unit) * unit
}
