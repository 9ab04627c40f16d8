import { extent, quantileSorted, sum } from 'simple-statistics'
import { counts, type GateResult } from '../../data/record.ts'
import type { StoredArm, StoredExperiment, StoredRun } from '../../store/read.ts'
import type { ArmDescription } from '../../store/runs.ts'
import type { Tally } from '../tally/tally.ts'
import { type Comparison, compareAll } from './comparison.ts'
import { byTask } from './contrast.ts'
import { type Diagnosis, diagnosesOf, type Regrading, regradingsOf } from './diagnosis.ts'
import { type Figures, figuresOf, type Rate, rateOf } from './figures.ts'
import { type Manipulation, manipulationsOf, manipulationWarnings } from './manipulation.ts'
import { valuesOf } from './quantity.ts'
import { type Change, changeOf } from './versions.ts'
import { type Warning, warningsOn } from './warnings.ts'

export interface ArmSummary extends Figures, ArmDescription {
  name: string
  tasks: (Pick<StoredArm['tasks'][number], 'name' | 'fingerprint' | 'gradedBy'> & Figures)[]
  /** The commonest reason that a counted trial gives for not completing, and for an error. */
  causes: { agentError: string | null; infrastructure: string | null }
  /** The fewest and most trials at a time on the machines that ran its trials. */
  concurrency: [number, number]
  /** For each kind of finding of its harness's audit: the trials that have one, and the commonest. */
  audit: { kind: string; trials: number; message: string }[]
}

export interface ExperimentSummary {
  name: string
  file: string
  seed: number
  arms: ArmSummary[]
  comparisons: Comparison[]
  /** Each arm's `completed` rate, in order, had the time limit been shorter. */
  shorterLimits: { withinMs: number; completed: Rate[] }[]
  /** Empty where no arm rewrites the spec or takes another. */
  prompts: Manipulation[]
  changes: Change[]
  /** One for each task that has hidden tests. */
  diagnoses: Diagnosis[]
  regraded: Regrading[]
  tallies: Tally[]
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
      const ids = new Set(trialsOf(before).map(({ id }) => id))
      const shared = trialsOf(stored.arms[index] as StoredArm).filter(({ id }) => ids.has(id))
      return changeOf(arms[index] as ArmSummary, summarizeArm(before), shared.length)
    }),
    diagnoses: diagnosesOf(failures),
    regraded: regradingsOf(failures),
    warnings: [...manipulationWarnings(stored.arms, prompts), ...judged],
  }
}

const trialsOf = ({ trials }: StoredArm) => trials.map(({ figures }) => figures)

export function comparisonsOf({ arms, comparisons }: StoredExperiment): Comparison[] {
  const sides = arms.map((arm) => {
    const counted = valuesOf(trialsOf(arm), { on: 'completed' }).length
    const complete = counted === sum(arm.tasks.map(({ n }) => n))
    return [arm.name, { trials: byTask(arm.tasks, trialsOf(arm)), complete }] as const
  })
  // People edit until a preview looks good, so no p-value holds for one. Shards wait to be merged.
  const previews = arms.filter(({ preview, shard }) => preview || shard).map(({ name }) => name)
  const all = compareAll(comparisons, new Map(sides))
  return all.filter(({ pairs }) => !pairs.flat().some((name) => previews.includes(name)))
}

export function summarizeArm(stored: StoredArm): ArmSummary {
  const { trials: _, tasks, ...arm } = stored
  const trials = trialsOf(stored)
  const groups = byTask(tasks, trials)
  const agentErrors = trials.filter(({ termination }) => termination === 'agent_error')
  return {
    ...arm,
    ...figuresOf([...groups.values()], sum(tasks.map(({ n }) => n)), arm.metrics),
    tasks: tasks.map(({ name, n, fingerprint, gradedBy }) => ({
      name,
      fingerprint,
      gradedBy,
      ...figuresOf([groups.get(name) ?? []], n, arm.metrics),
    })),
    concurrency: trials.some(counts)
      ? extent(trials.filter(counts).map(({ concurrency }) => concurrency))
      : [1, 1],
    audit: [...new Set(trials.flatMap(({ audit }) => audit ?? []).map(({ kind }) => kind))].map(
      (kind) => {
        const own = trials.map(
          ({ audit }) => audit?.filter((finding) => finding.kind === kind) ?? [],
        )
        const message = commonest(own.flat().map((finding) => finding.message)) as string
        return { kind, trials: own.filter((findings) => findings.length > 0).length, message }
      },
    ),
    causes: {
      agentError: commonest(agentErrors.flatMap(({ detail }) => detail ?? [])),
      infrastructure: commonest(trials.flatMap((trial) => trial.discarded.map((d) => d.message))),
    },
  }
}

/** At round times near the quartiles of all completed trials, where the arms can differ. */
function shorterLimits(arms: StoredArm[]): ExperimentSummary['shorterLimits'] {
  const times = valuesOf(arms.flatMap(trialsOf), { on: 'agentMs', over: 'completed' })
  if (times.length === 0) return []
  times.sort((a, b) => a - b)
  const limit = Math.min(times.at(-1) ?? 0, ...arms.map(({ settings }) => settings.limits.timeMs))
  const marks = [0.25, 0.5, 0.75].map((part) => roundUp(quantileSorted(times, part)))
  return [...new Set(marks)]
    .filter((withinMs) => withinMs > 0 && withinMs < limit)
    .map((withinMs) => ({
      withinMs,
      completed: arms.map((arm) => rateOf(valuesOf(trialsOf(arm), { on: 'completed', withinMs }))),
    }))
}

/** To two digits. */
function roundUp(ms: number): number {
  const step = 10 ** Math.max(0, Math.floor(Math.log10(ms)) - 1)
  return Math.ceil(ms / step) * step
}

function commonest(texts: string[]): string | null {
  const tally = new Map<string, number>()
  for (const text of texts) tally.set(text, (tally.get(text) ?? 0) + 1)
  return [...tally].sort((a, b) => b[1] - a[1])[0]?.[0] ?? null
}
