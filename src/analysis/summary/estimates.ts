// A rate or mean of some trials. Where their tasks were drawn unevenly, it is weighted to match.

import { sum } from 'simple-statistics'
import type { Quantity } from '../../data/comparison.ts'
import type { Rate } from '../../data/metrics.ts'
import type { TrialFigures } from '../../data/record.ts'
import { type Spread, spread } from '../../stats/means.ts'
import { wilson } from '../../stats/rates.ts'
import {
  intervalAcrossTasks,
  weightedMean,
  weightedRate,
  weightedSpread,
  weightOf,
} from '../../stats/weighted.ts'
import { TASKS_TO_GENERALIZE } from './contrast.ts'
import { valuesOf, weightedValuesOf } from './quantity.ts'

export function rateOf(values: number[]): Rate {
  const [count, n] = [sum(values), values.length]
  return { count, n, interval: n === 0 ? null : wilson(count, n) }
}

/** The trials of one task need no weights. */
export const needsWeights = (trials: TrialFigures[]) =>
  trials.some(({ weight, task }) => weight !== undefined && task !== trials[0]?.task)

export function estimateRate(trials: TrialFigures[], quantity: Quantity): Rate {
  const rate = rateOf(valuesOf(trials, quantity))
  if (rate.n === 0 || !needsWeights(trials)) return rate
  const { estimate, interval } = weightedRate(weightedValuesOf(trials, quantity))
  return { ...rate, interval, weighted: estimate }
}

export function estimateSpread(trials: TrialFigures[], quantity: Quantity): Spread {
  return needsWeights(trials)
    ? weightedSpread(weightedValuesOf(trials, quantity))
    : spread(valuesOf(trials, quantity))
}

/** With several tasks, it adds the interval for tasks like these. */
export function estimateRateOverTasks(byTask: TrialFigures[][], quantity: Quantity): Rate {
  const rate = estimateRate(byTask.flat(), quantity)
  if (byTask.length < 2) return rate
  const tasks = (rate.n === 0 ? [] : byTask)
    .map((trials) => weightedValuesOf(trials, quantity))
    .filter((values) => values.length > 0)
    .map((values) => ({ value: weightedMean(values), weight: weightOf(values) }))
  if (!rate.interval || tasks.length < TASKS_TO_GENERALIZE) return { ...rate, acrossTasks: null }
  const [low, high] = intervalAcrossTasks(tasks)
  // A claim about all tasks can be no surer than one about these.
  const [lowest, highest] = rate.interval
  return { ...rate, acrossTasks: [Math.min(low, lowest), Math.max(high, highest)] }
}
