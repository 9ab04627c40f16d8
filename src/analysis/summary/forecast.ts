import { mean, rootMeanSquare, sum } from 'simple-statistics'
import { percent, plural } from '../../base/units.ts'
import type { PlannedComparison } from '../../data/comparison.ts'
import type { Workload } from '../../data/progress.ts'
import { ALPHA, type Rates } from '../../stats/arguments.ts'
import { detectableErrors, momentsOf } from '../../stats/means.ts'
import { detectableDifference } from '../../stats/power.ts'
import { wilson } from '../../stats/rates.ts'
import { sequentialDesign } from '../../stats/sequential/design.ts'
import type { Precedent } from '../../store/history.ts'
import type { StoredTrial } from '../../store/stored-trial.ts'
import { formatGap, isRate, quantityName, valuesOf } from './quantity.ts'

export interface ForecastInput {
  name: string
  scripted: boolean
  /** A stopping rule may end it sooner. */
  atMost: boolean
  cells: (Workload & { precedent: Precedent | undefined })[]
}

export interface ArmForecast extends Workload, Omit<ForecastInput, 'cells'> {
  /** For the trials to run. Null where a task has no earlier trials to go by. */
  expectedMs: number | null
  expectedUsd: number | null
  /** Those trials: `same` have the arm's fingerprint, and `similar` its agent and task. */
  earlier: { trials: number; kind: 'same' | 'similar' } | null
}

/** What an experiment would do if it were run now. */
export interface Forecast {
  name: string
  file: string
  budgetUsd: number | null
  arms: ArmForecast[]
  /** `detectable` is the smallest difference that is found with 80% power, where that is known. */
  reach: { about: string; detectable: number | null; message: string }[]
}

export function forecastOf(
  head: Pick<Forecast, 'name' | 'file' | 'budgetUsd'>,
  arms: ForecastInput[],
  comparisons: PlannedComparison[],
): Forecast {
  const compared = comparisons.flatMap(({ pairs }) => pairs.flat())
  const reach = [
    ...comparisons.map((comparison) => ({
      about: `${comparison.arms.join(' vs ')}, ${quantityName(comparison)}`,
      ...reachOf(comparison, arms, ALPHA / comparisons.length),
    })),
    ...arms.filter(({ name }) => !compared.includes(name)).map(precisionOf),
  ]
  return { ...head, arms: arms.map(forecastArm), reach }
}

function forecastArm({ cells, ...arm }: ForecastInput): ArmForecast {
  const expected = (of: (trial: StoredTrial) => number | null) => {
    const parts = cells.map(({ toRun, precedent }) => {
      const known = precedent?.trials.flatMap((trial) => of(trial) ?? []) ?? []
      return toRun === 0 ? 0 : known.length > 0 ? toRun * mean(known) : null
    })
    return parts.includes(null) ? null : sum(parts as number[])
  }
  const precedents = cells.flatMap(({ precedent }) => precedent ?? [])
  const trials = sum(precedents.map((precedent) => precedent.trials.length))
  const total = (field: keyof Workload) => sum(cells.map((cell) => cell[field]))
  return {
    ...arm,
    toRun: total('toRun'),
    toGrade: total('toGrade'),
    reused: total('reused'),
    expectedMs: expected(({ wallMs }) => wallMs),
    expectedUsd: expected(({ figures }) => figures.costUsd),
    earlier:
      trials === 0 ? null : { trials, kind: precedents.every((p) => p.same) ? 'same' : 'similar' },
  }
}

const sizeOf = ({ cells }: ForecastInput) => sum(cells.map(({ toRun, reused }) => toRun + reused))

function reachOf(comparison: PlannedComparison, arms: ForecastInput[], alpha: number) {
  const { on, pairs, stopEarly, across } = comparison
  if (stopEarly) return sequentialReach(stopEarly)
  const sides = [0, 1].map((side) => arms.filter(({ name }) => pairs.some((p) => p[side] === name)))
  const n = Math.min(...sides.map((side) => sum(side.map(sizeOf))))
  const size = `${plural(n, 'trial')} an arm`
  const finds = (gap: string, more: string) =>
    `${size} find a difference of ${gap} or more, 8 times in 10. ${across ? 'Across tasks it takes a larger one, the more that they disagree.' : more}`.trim()

  const none = { detectable: null, message: `With ${size}, no difference can be found.` }
  if (isRate(on)) {
    const detectable = detectableDifference(n, alpha)
    if (detectable === null) return none
    return { detectable, message: finds(formatGap(on, detectable), 'Less, near 0% or 100%.') }
  }
  if (n < 2) return none
  const deviations = detectableErrors(2 * n - 2, alpha) * Math.sqrt(2 / n)
  const spreads = sides
    .flat()
    .flatMap(({ cells }) => cells.map(({ precedent }) => precedent?.trials ?? []))
    .map((trials) =>
      momentsOf(
        valuesOf(
          trials.map(({ figures }) => figures),
          comparison,
        ),
      ),
    )
    .flatMap(({ sd }) => sd || [])
  const detectable = spreads.length > 0 ? deviations * rootMeanSquare(spreads) : null
  const gap = detectable
    ? formatGap(on, detectable)
    : `${deviations.toFixed(2)} standard deviations`
  return {
    detectable,
    message: finds(gap, detectable ? 'That is at the earlier trials’ spread.' : ''),
  }
}

function sequentialReach(rates: Rates) {
  const { expectedN, maxN, fixedN } = sequentialDesign(rates)
  const middle = mean([...rates])
  const [apart, alike] = [expectedN(rates), expectedN([middle, middle])].map(Math.round)
  return {
    detectable: Math.abs(rates[0] - rates[1]),
    message: `It tells ${rates.map(percent).join(' from ')} 8 times in 10, and stops on average after ${apart} trials an arm, or ${alike} if both are at ${percent(middle)}. It takes ${maxN} at most; a fixed sample takes ${fixedN}.`,
  }
}

function precisionOf(arm: ForecastInput): Forecast['reach'][number] {
  const n = sizeOf(arm)
  const [low, high] = wilson(n >> 1, n)
  const within = formatGap('succeeded', (high - low) / 2)
  const message = `A rate from ${plural(n, 'trial')} is known to within about ${within}.`
  return { about: arm.name, detectable: null, message }
}

/** All experiments together. A sum that is not `whole` leaves out arms with nothing to go by. */
export function totalOf(forecasts: Forecast[]) {
  const arms = forecasts.flatMap((forecast) => forecast.arms)
  const expected = (field: 'expectedMs' | 'expectedUsd') => ({
    known: sum(arms.map((arm) => arm[field] ?? 0)),
    whole: arms.every((arm) => arm[field] !== null),
  })
  const usd = expected('expectedUsd')
  const budget = Math.min(...forecasts.map(({ budgetUsd }) => budgetUsd ?? Infinity))
  return {
    toRun: sum(arms.map(({ toRun }) => toRun)),
    reused: sum(arms.map(({ reused }) => reused)),
    atMost: arms.some(({ atMost }) => atMost),
    ms: expected('expectedMs'),
    usd,
    overBudget: usd.known > budget ? budget : null,
  }
}
