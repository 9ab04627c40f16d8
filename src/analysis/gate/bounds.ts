import { plural } from '../../base/units.ts'
import { taskLabel } from '../../base/words.ts'
import type { MeasureName, Metric } from '../../data/metrics.ts'
import { shareOfRate } from '../../data/metrics.ts'
import type { TrialFigures } from '../../data/record.ts'
import type { Interval } from '../../stats/arguments.ts'
import type { ArmSummary } from '../summary/arm.ts'
import { estimateRate, estimateSpread, rateOf } from '../summary/estimates.ts'
import { floorOf, formatValue, keyOf, quantityName } from '../summary/quantity.ts'
import { describeRate } from '../summary/wording.ts'
import {
  type Bounds,
  certainResult,
  isWithinBounds,
  type MeanBounds,
  meets,
  type RateDemand,
} from './demand.ts'
import { NOT_FOR_THE_STOP, requireDrawable } from './drawn.ts'
import {
  evidenceOn,
  fragility,
  LARGEST_TESTED_N,
  labelOf,
  lostIn,
  lowerBounds,
  requireFixedN,
  requireSuspense,
  Undecidable,
  type Verdict,
  type Witness,
  witnessTrials,
} from './verdict.ts'

const LARGEST_N = 100_000

export interface MeanDemand extends MeanBounds {
  on: MeasureName | Metric<'measure'>
  negated: boolean
}

/** The trials that one figure is over: an arm's, or those of one of its tasks. */
interface Scope {
  subject: string
  trials: TrialFigures[]
  tasks: number
}

function scopesOf({ summary, trials }: Witness, { perTask }: Bounds): Scope[] {
  const subject = `Arm ${labelOf(summary)}`
  if (!perTask) return [{ subject, trials: [...trials.values()].flat(), tasks: trials.size }]
  return [...trials].map(([task, own]) => ({
    subject: `${subject} on ${taskLabel(task, trials.keys())}`,
    trials: own,
    tasks: 1,
  }))
}

const asPercent = (share: number) => `${Number((share * 100).toPrecision(10))}%`

/** Refuses bounds that `planned` trials over that many tasks would meet, or miss, whatever they did. */
export function requireRateSuspense(
  demand: RateDemand,
  arm: string,
  planned: number,
  tasks: number,
) {
  const { atLeast = 0, atMost = 1 } = demand
  const perTask = Math.ceil(planned / tasks)
  const telling = (size: number) => {
    if (size === perTask)
      return Array.from({ length: planned + 1 }, (_, k) => meets(demand, k, planned))
    const all = size * tasks
    const middle = (all * (atLeast + atMost)) / 2
    return [0, all, Math.floor(middle), Math.ceil(middle)].map((k) => meets(demand, k, all))
  }
  const asked = `of arm "${arm}" gives ${quantityName(demand)} ${describeDemand(demand, asPercent)}`
  requireSuspense(perTask, telling, asked, LARGEST_N)
}

export function requireMeanSuspense({
  on,
  by,
  negated,
  atLeast = floorOf(on),
  atMost = Infinity,
}: MeanDemand) {
  if (atLeast !== floorOf(on) || atMost !== Infinity || by === 'bound') return
  throw new Undecidable(
    `This gate could never ${negated ? 'pass' : 'fail'}: ${keyOf(on)} is never below 0. Give it a bound that matters.`,
  )
}

/** Weighted rates have no set n, so this refuses only bounds that no size would put in doubt. */
export const requireDrawnSuspense = (demand: RateDemand, arm: string) =>
  requireRateSuspense(demand, arm, LARGEST_TESTED_N, 1)

function judgeDrawnRate(arm: Witness, demand: RateDemand): Verdict {
  const { summary } = arm
  const warnings = earlyStop(summary, demand)
  requireDrawnSuspense(demand, summary.name)
  evidenceOn(summary, witnessTrials(arm), demand)
  const rate = estimateRate(witnessTrials(arm), demand)
  const share = shareOfRate(rate)
  const reach: Interval = (demand.by === 'bound' && rate.interval) || [share, share]
  return {
    passes: isWithinBounds(reach, demand) !== demand.negated,
    message: `Arm ${labelOf(summary)}: ${quantityName(demand)} is ${describeRate(rate)}; wanted ${describeDemand(demand, asPercent)}.`,
    warnings,
  }
}

export function judgeRate(arm: Witness, demand: RateDemand): Verdict[] {
  const { summary } = arm
  if (summary.drawn) return [judgeDrawnRate(arm, demand)]
  const wanted = describeDemand(demand, asPercent)
  const curtailed = summary.stopEarly?.by === 'gate' ? summary.stopEarly : undefined
  const warnings = curtailed ? [] : earlyStop(summary, demand)

  return scopesOf(arm, demand).flatMap(({ subject, trials, tasks }) => {
    const rate = rateOf(evidenceOn(summary, trials, demand))
    const { count, n } = rate
    const planned = curtailed ? curtailed.maxN * tasks : n
    requireRateSuspense(demand, summary.name, planned, tasks)

    const passes = certainResult(demand, count, n, planned)
    // Another task has failed the gate, and ended the arm.
    if (passes === undefined) return []
    const lost = lostIn(trials)
    const holds = (more: number) => certainResult(demand, count + more, n + lost, planned + lost)
    const rest =
      n < planned ? ` The ${plural(planned - n, 'trial')} left could not change that.` : ''
    return {
      passes,
      message: `${subject}: ${quantityName(demand)} is ${describeRate(rate)}; wanted ${wanted}.${rest}`,
      warnings:
        passes && !(holds(0) && holds(lost)) ? [...warnings, fragility(summary, lost)] : warnings,
    }
  })
}

export function judgeMean(arm: Witness, demand: MeanDemand): Verdict[] {
  const { summary } = arm
  const { on, by, negated } = demand
  const format = (value: number) => formatValue(on, value)
  const wanted = describeDemand(demand, (bound) =>
    bound.toLocaleString('en', { maximumSignificantDigits: 10 }),
  )
  requireMeanSuspense(demand)
  const warnings = [...earlyStop(summary, demand), ...lowerBounds(summary, demand)]

  return scopesOf(arm, demand).map(({ subject, trials }) => {
    evidenceOn(summary, trials, demand)
    const { n, interval, ...estimate } = estimateSpread(trials, demand)
    const mean = estimate.mean as number
    if (n < 2 && by === 'bound') {
      throw new Undecidable(`${subject} has too few trials for an interval. It needs n = 2.`)
    }
    const [low, high] = interval ?? [mean, mean]
    const reach =
      low < high ? `95% CI ${format(Math.max(floorOf(on), low))} to ${format(high)}, ` : ''
    // The figure in the bounds' own unit, since a rounded one can seem to meet what it misses.
    const exact = mean.toLocaleString('en', { maximumSignificantDigits: 6 })
    return {
      passes: isWithinBounds(by === 'bound' ? [low, high] : [mean, mean], demand) !== negated,
      message: `${subject}: mean ${quantityName(demand)} is ${exact} (${reach}${plural(n, 'trial')}); wanted ${wanted}.`,
      warnings,
    }
  })
}

function earlyStop(arm: ArmSummary, { by, perTask }: Bounds): string[] {
  if (arm.drawn) {
    requireDrawable(arm.name, 'toHaveRate', { perTask })
    return by === 'bound' ? [NOT_FOR_THE_STOP] : []
  }
  if (by === 'bound') requireFixedN(arm, 'its interval')
  if (!arm.stopEarly) return []
  return [`Arm "${arm.name}" stopped on its results, which can tilt its own figures.`]
}

function describeDemand(demand: Bounds & { negated: boolean }, format: (bound: number) => string) {
  const { atLeast, atMost, by, negated } = demand
  const parts = [
    atLeast !== undefined && `at least ${format(atLeast)}`,
    atMost !== undefined && `at most ${format(atMost)}`,
  ]
  const bounds = parts.filter(Boolean).join(' and ')
  return `${negated ? 'not ' : ''}${bounds}${by === 'bound' ? ' over its whole interval' : ''}`
}
