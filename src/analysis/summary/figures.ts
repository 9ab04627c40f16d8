import { mean, sum } from 'simple-statistics'
import type { MeasureName, Metric, On, Rate, RateName } from '../../data/metrics.ts'
import { MEASURES, RATES } from '../../data/metrics.ts'
import {
  AGENT_TERMINATIONS,
  type AgentTermination,
  type Claim,
  counts,
  INFRASTRUCTURE_ERRORS,
  type InfrastructureError,
  type TrialFigures,
  totalKnown,
} from '../../data/record.ts'
import type { Spread } from '../../stats/means.ts'
import { passAllK, passAtK } from '../../stats/rates.ts'
import { estimateRateOverTasks, estimateSpread, needsWeights, rateOf } from './estimates.ts'
import { isRate, keyOf, valuesOf } from './quantity.ts'

const DRAWS = [1, 2, 3, 5, 10, 20, 50, 100]

/** @public The published schema names it. */
export interface Spreads {
  all: Spread
  completed: Spread
}

/** What a set of trials comes to. */
export interface Figures {
  planned: number
  /** Trials that ended in a way of the agent's own: the denominator. */
  counted: number
  reused: number
  /** The user's own too, by name. */
  rates: Record<RateName, Rate> & Record<string, Rate>
  /** Each measure's spread over counted trials, timeouts included, and over completed ones alone. */
  measures: Record<MeasureName, Spreads> & Record<string, Spreads>
  /** The chance that one of k trials of a task succeeds, and that all do: means over the tasks. */
  passK: { k: number; passAtK: number; passAllK: number }[]
  /** Counted trials, by what their reply claimed. */
  claims: { done: number; notDone: number; unclear: number }
  /** Counted trials, by how they ended. */
  terminations: Record<AgentTermination, number>
  /** Discarded attempts, by cause. */
  errors: Record<InfrastructureError, number>
  /** Hidden tests over all counted trials. Null where there are none. */
  tests: { passed: number; total: number } | null
  /** Totals over every attempt. Null where nothing is known. */
  spend: {
    inputTokens: number | null
    outputTokens: number | null
    costUsd: number | null
    /** Dollars for each success. Null also where no trial succeeded. */
    costPerSuccess: number | null
    /** Trials whose use is known only in part, which makes the totals a lower bound. */
    incomplete: number
    providerRetries: number
  }
}

/** `byTask` holds the started trials of each task. */
export function figuresOf(byTask: TrialFigures[][], planned: number, own: Metric[] = []): Figures {
  const trials = byTask.flat()
  const counted = trials.filter(counts)
  const discarded = trials.flatMap((trial) => trial.discarded)
  const tests = counted.flatMap((trial) => trial.tests ?? [])
  const rates = byName<RateName, Rate>([...RATES, ...own.filter(isRate)], (on) =>
    estimateRateOverTasks(byTask, { on }),
  )
  const [inputTokens, costUsd] = [totalKnown(trials, 'inputTokens'), totalKnown(trials, 'costUsd')]
  const claiming = (claim: Claim | null) => counted.filter((trial) => trial.claim === claim).length
  const unmeasured = (trial: TrialFigures) =>
    (inputTokens !== null && trial.inputTokens === null) ||
    (costUsd !== null && trial.costUsd === null)
  return {
    planned,
    counted: counted.length,
    reused: trials.filter(({ reused }) => reused).length,
    rates,
    measures: byName<MeasureName, Spreads>(
      [...MEASURES, ...own.filter((on) => !isRate(on))],
      (on) => ({
        all: estimateSpread(trials, { on }),
        completed: estimateSpread(trials, { on, over: 'completed' }),
      }),
    ),
    // How often a drawn task is tried depends on its results, which would bias these.
    passK: trials.some(({ weight }) => weight)
      ? []
      : passKOf(byTask.map((some) => rateOf(valuesOf(some, { on: 'succeeded' })))),
    claims: { done: claiming('done'), notDone: claiming('not_done'), unclear: claiming(null) },
    terminations: each(AGENT_TERMINATIONS, (name) => howMany(counted, name)),
    errors: each(INFRASTRUCTURE_ERRORS, (name) => howMany(discarded, name)),
    tests:
      tests.length === 0
        ? null
        : { passed: sum(tests.map((t) => t.passed)), total: sum(tests.map((t) => t.total)) },
    spend: {
      inputTokens,
      outputTokens: totalKnown(trials, 'outputTokens'),
      costUsd,
      costPerSuccess: costPerSuccessOf(trials),
      incomplete: trials.filter((t) => t.spendIncomplete || (counts(t) && unmeasured(t))).length,
      providerRetries: sum(trials.map(({ providerRetries }) => providerRetries)),
    },
  }
}

function costPerSuccessOf(trials: TrialFigures[]): number | null {
  const weighted = needsWeights(trials)
  const weightOf = ({ weight = 1 }: TrialFigures) => (weighted ? weight : 1)
  const costs = trials.map((t) => ({ ...t, costUsd: t.costUsd && t.costUsd * weightOf(t) }))
  const costUsd = totalKnown(costs, 'costUsd')
  const successes = sum(trials.map((t) => sum(valuesOf([t], { on: 'succeeded' })) * weightOf(t)))
  return costUsd === null || successes === 0 ? null : costUsd / successes
}

function passKOf(tasks: Rate[]): Figures['passK'] {
  return DRAWS.filter((k) => tasks.every(({ n }) => k <= n)).map((k) => ({
    k,
    passAtK: mean(tasks.map(({ n, count }) => passAtK(n, count, k))),
    passAllK: mean(tasks.map(({ n, count }) => passAllK(n, count, k))),
  }))
}

function each<Key extends string, Value>(keys: readonly Key[], value: (key: Key) => Value) {
  return Object.fromEntries(keys.map((key) => [key, value(key)])) as Record<Key, Value>
}

function byName<Name extends string, Value>(all: On[], value: (on: On) => Value) {
  const named = Object.fromEntries(all.map((on) => [keyOf(on), value(on)]))
  return named as Record<Name, Value> & typeof named
}

function howMany(endings: { termination: string | null }[], termination: string): number {
  return endings.filter((ending) => ending.termination === termination).length
}
