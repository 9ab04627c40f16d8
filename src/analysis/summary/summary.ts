import { quantileSorted, sum } from 'simple-statistics'
import type { Rate } from '../../data/metrics.ts'
import type { GateResult } from '../../data/record.ts'
import type { Tally } from '../../data/tally.ts'
import type { StoredArm, StoredExperiment, StoredRun } from '../../store/read.ts'
import type { ArmSummary } from './arm.ts'
import { summarizeArm, trialFiguresOf } from './arm.ts'
import { type Comparison, compareAll } from './comparison.ts'
import { byTask } from './contrast.ts'
import { type Diagnosis, diagnosesOf, type Regrading, regradingsOf } from './diagnosis.ts'
import { estimateRate } from './estimates.ts'
import { type JudgeSummary, judgesOf } from './judges.ts'
import { type Manipulation, manipulationsOf, manipulationWarnings } from './manipulation.ts'
import { valuesOf } from './quantity.ts'
import { type Change, changeOf } from './versions.ts'
import { type Warning, warningsOn } from './warnings.ts'

export interface ExperimentSummary {
  name: string
  file: string
  seed: number
  arms: ArmSummary[]
  comparisons: Comparison[]
  /** Each arm's `completed` rate, in order, had the time limit been shorter. */
  shorterLimits: { withinMs: number; completed: Rate[] }[]
  /** How each arm's prompts differ from the spec. Empty where no arm rewrites it or takes another. */
  prompts: Manipulation[]
  changes: Change[]
  /** Why trials fail, for each task that has hidden tests. */
  diagnoses: Diagnosis[]
  regraded: Regrading[]
  tallies: Tally[]
  judges: JudgeSummary[]
  warnings: Warning[]
  gates: GateResult[]
}

export interface RunSummary extends Omit<StoredRun, 'experiments'> {
  experiments: ExperimentSummary[]
}

export function summarizeRun(run: StoredRun): RunSummary {
  return { ...run, experiments: run.experiments.map(summarizeExperiment) }
}

export function summarizeExperiment(stored: StoredExperiment): ExperimentSummary {
  const { prompts, failures, previous, ...experiment } = stored
  const arms = experiment.arms.map(summarizeArm)
  const comparisons = comparisonsOf(stored)
  // A few trials after an edit would set off most warnings, and are not to be judged.
  const judged = arms.some(({ preview, shard }) => preview || shard)
    ? []
    : warningsOn(arms, stored.arms, comparisons)
  return {
    ...experiment,
    arms,
    comparisons,
    shorterLimits: shorterLimits(experiment.arms),
    prompts: manipulationsOf(stored.arms, prompts),
    changes: previous.flatMap((before) => {
      const index = arms.findIndex(({ name }) => name === before.name)
      const ids = new Set(trialFiguresOf(before).map(({ id }) => id))
      const shared = trialFiguresOf(stored.arms[index] as StoredArm).filter(({ id }) => ids.has(id))
      return changeOf(arms[index] as ArmSummary, summarizeArm(before), shared.length)
    }),
    diagnoses: diagnosesOf(failures),
    judges: judgesOf(stored.arms),
    regraded: regradingsOf(failures),
    warnings: [...manipulationWarnings(stored.arms, prompts), ...judged],
  }
}

export function comparisonsOf({ arms, comparisons }: StoredExperiment): Comparison[] {
  const sides = arms.map((arm) => {
    const counted = valuesOf(trialFiguresOf(arm), { on: 'completed' }).length
    const complete = counted === sum(arm.tasks.map(({ n }) => n))
    return [arm.name, { trials: byTask(arm.tasks, trialFiguresOf(arm)), complete }] as const
  })
  // People edit until a preview looks good, so no p-value holds for one. Shards wait to be merged.
  const previews = arms.filter(({ preview, shard }) => preview || shard).map(({ name }) => name)
  const all = compareAll(comparisons, new Map(sides))
  return all.filter(({ pairs }) => !pairs.flat().some((name) => previews.includes(name)))
}

/** At round times near the quartiles of all completed trials, where the arms can differ. */
function shorterLimits(arms: StoredArm[]): ExperimentSummary['shorterLimits'] {
  const times = valuesOf(arms.flatMap(trialFiguresOf), { on: 'agentMs', over: 'completed' })
  if (times.length === 0) return []
  times.sort((a, b) => a - b)
  const limit = Math.min(times.at(-1) ?? 0, ...arms.map(({ settings }) => settings.limits.timeMs))
  const marks = [0.25, 0.5, 0.75].map((part) => roundUp(quantileSorted(times, part)))
  return [...new Set(marks)]
    .filter((withinMs) => withinMs > 0 && withinMs < limit)
    .map((withinMs) => ({
      withinMs,
      completed: arms.map((arm) =>
        estimateRate(trialFiguresOf(arm), { on: 'completed', withinMs }),
      ),
    }))
}

/** Rounds a time up to two significant digits. */
function roundUp(ms: number): number {
  const step = 10 ** Math.max(0, Math.floor(Math.log10(ms)) - 1)
  return Math.ceil(ms / step) * step
}
