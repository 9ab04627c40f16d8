import type { ArmSummary } from '../../src/analysis/summary/arm.ts'
import { valuesOf } from '../../src/analysis/summary/quantity.ts'
import type { ExperimentSummary, RunSummary } from '../../src/analysis/summary/summary.ts'
import { errorCount } from '../../src/analysis/summary/wording.ts'
import { MEASURES, RATES, shareOfRate } from '../../src/data/metrics.ts'
import { counts, type TrialFigures } from '../../src/data/record.ts'
import type { StoredRun } from '../../src/store/read.ts'

// A run as flat rows, for CSV and SQL.

export type Value = string | number | boolean | null
export type Row = Record<string, Value>

function placeOf(
  run: { id: string },
  { file, name }: Pick<ExperimentSummary, 'file' | 'name'>,
  arm: Pick<ArmSummary, 'name' | 'scripted'>,
) {
  return { run: run.id, file, experiment: name, arm: arm.name, scripted: arm.scripted }
}

export const trialsOf = (run: StoredRun) =>
  run.experiments.flatMap((experiment) =>
    experiment.arms.flatMap((arm) =>
      arm.trials.map((trial) => ({ place: placeOf(run, experiment, arm), arm, trial })),
    ),
  )

export const armsOf = (run: RunSummary) =>
  run.experiments.flatMap((experiment) =>
    experiment.arms.map((arm) => ({ place: placeOf(run, experiment, arm), arm })),
  )

/** A rate is null for a trial that is not in its denominator. */
export function trialRow(trial: TrialFigures): Row {
  const { id, task, number, reused, startedAt, attempts, termination, detail, claim, tests } = trial
  const rates = RATES.map((on) => [on, valuesOf([trial], { on }).map(Boolean)[0] ?? null])
  return {
    ...{
      id,
      task,
      number,
      reused,
      startedAt,
      attempts,
      termination,
      counted: counts(trial),
      detail,
      claim,
    },
    ...Object.fromEntries(rates),
    hiddenPassed: tests?.passed ?? null,
    hiddenTotal: tests?.total ?? null,
    ...Object.fromEntries(MEASURES.map((on) => [on, trial[on]])),
    spendIncomplete: trial.spendIncomplete,
    ...(trial.weight !== undefined && { weight: trial.weight }),
  }
}

export function armRow(arm: ArmSummary): Row {
  const { agent, sandbox, planned, counted, reused, terminations, tests, spend } = arm
  const rates = Object.entries(arm.rates).flatMap(([on, rate]) => [
    [`${on}.count`, rate.count],
    [`${on}.n`, rate.n],
    [`${on}.rate`, rate.n === 0 ? null : shareOfRate(rate)],
    [`${on}.low`, rate.interval?.[0] ?? null],
    [`${on}.high`, rate.interval?.[1] ?? null],
  ])
  const measures = Object.entries(arm.measures).flatMap(([on, { all, completed }]) => [
    [`${on}.mean`, all.mean],
    [`${on}.sd`, all.sd],
    [`${on}.median`, all.median],
    [`${on}.completedMean`, completed.mean],
  ])
  return {
    ...{ agent, sandbox, preview: Boolean(arm.preview), planned, counted, reused },
    timeouts: terminations.timeout,
    infraErrors: errorCount(arm),
    hiddenPassed: tests?.passed ?? null,
    hiddenTotal: tests?.total ?? null,
    totalInputTokens: spend.inputTokens,
    totalOutputTokens: spend.outputTokens,
    totalCostUsd: spend.costUsd,
    spendIncomplete: spend.incomplete > 0,
    ...Object.fromEntries([...rates, ...measures]),
  }
}
