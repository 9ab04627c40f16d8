import {
  AGENT_TERMINATIONS,
  type AgentTermination,
  counts,
  type GateResult,
  INFRASTRUCTURE_ERRORS,
  type InfrastructureError,
  RATES,
  type RateName,
  type TrialFigures,
  totalKnown,
} from '../record.ts'
import { type Interval, wilson } from '../stats/wilson.ts'
import type { StoredArm, StoredRun } from '../store/read.ts'

export interface Rate {
  count: number
  n: number
  /** Wilson's, at 95%. Null where n is 0. */
  interval: Interval | null
}

/** What a set of trials comes to. */
export interface Figures {
  planned: number
  /** Trials that ended in a way of the agent's own: the denominator. */
  counted: number
  reused: number
  rates: Record<RateName, Rate>
  /** Counted trials, by how they ended. */
  terminations: Record<AgentTermination, number>
  /** Discarded attempts, by cause. */
  errors: Record<InfrastructureError, number>
  /** Hidden tests over all counted trials. Null where there are none. */
  tests: { passed: number; total: number } | null
  /** Over counted trials, timeouts included, and over completed ones alone. */
  meanAgentMs: { all: number | null; completed: number | null }
  /** Totals over every attempt. Null where nothing is known. */
  spend: {
    inputTokens: number | null
    outputTokens: number | null
    costUsd: number | null
    /** Trials whose use is known only in part, which makes the totals a lower bound. */
    incomplete: number
    providerRetries: number
  }
}

export interface ArmSummary extends Figures, Omit<StoredArm, 'tasks' | 'trials'> {
  tasks: ({ name: string; hasTests: boolean } & Figures)[]
  /** The commonest reason that a counted trial gives for not completing, and for an error. */
  causes: { agentError: string | null; infrastructure: string | null }
}

export interface ExperimentSummary {
  name: string
  file: string
  seed: number
  arms: ArmSummary[]
  gates: GateResult[]
}

export interface RunSummary extends Omit<StoredRun, 'experiments'> {
  experiments: ExperimentSummary[]
}

export function summarizeRun(run: StoredRun): RunSummary {
  const experiments = run.experiments.map((experiment) => ({
    ...experiment,
    arms: experiment.arms.map(summarizeArm),
  }))
  return { ...run, experiments }
}

export function summarizeArm({ trials: stored, tasks, ...arm }: StoredArm): ArmSummary {
  const trials = stored.map(({ figures }) => figures)
  const agentErrors = trials.filter(({ termination }) => termination === 'agent_error')
  return {
    ...arm,
    ...totalsOf(trials, sum(tasks.map(({ n }) => n))),
    tasks: tasks.map(({ name, n, hasTests }) => ({
      name,
      hasTests,
      ...totalsOf(
        trials.filter(({ task }) => task === name),
        n,
      ),
    })),
    causes: {
      agentError: commonest(agentErrors.flatMap(({ detail }) => detail ?? [])),
      infrastructure: commonest(trials.flatMap((trial) => trial.discarded.map((d) => d.message))),
    },
  }
}

const completed = ({ termination }: TrialFigures) => termination === 'completed'

/** Null leaves a trial out of that rate, because it can't be known. */
const RATE_OF: Record<RateName, (trial: TrialFigures) => boolean | null> = {
  completed,
  testsPassed: ({ testsPassed }) => testsPassed,
  succeeded: (trial) => trial.testsPassed && completed(trial),
  falseDone: ({ claim, testsPassed }) =>
    claim === null || testsPassed === null ? null : claim === 'done' && !testsPassed,
  falseNotDone: ({ claim, testsPassed }) =>
    claim === null || testsPassed === null ? null : claim === 'not_done' && testsPassed,
}

function totalsOf(trials: TrialFigures[], planned: number): Figures {
  const counted = trials.filter(counts)
  const discarded = trials.flatMap((trial) => trial.discarded)
  const tests = counted.flatMap((trial) => trial.tests ?? [])
  const meanTime = (some: TrialFigures[]) =>
    some.length === 0 ? null : sum(some.map(({ agentMs }) => agentMs ?? 0)) / some.length
  const [inputTokens, costUsd] = [totalKnown(trials, 'inputTokens'), totalKnown(trials, 'costUsd')]
  const unmeasured = (trial: TrialFigures) =>
    (inputTokens !== null && trial.inputTokens === null) ||
    (costUsd !== null && trial.costUsd === null)
  return {
    planned,
    counted: counted.length,
    reused: trials.filter(({ reused }) => reused).length,
    rates: each(RATES, (name) => rateOf(counted.map(RATE_OF[name]))),
    terminations: each(AGENT_TERMINATIONS, (name) => howMany(counted, name)),
    errors: each(INFRASTRUCTURE_ERRORS, (name) => howMany(discarded, name)),
    tests:
      tests.length === 0
        ? null
        : { passed: sum(tests.map((t) => t.passed)), total: sum(tests.map((t) => t.total)) },
    meanAgentMs: { all: meanTime(counted), completed: meanTime(counted.filter(completed)) },
    spend: {
      inputTokens,
      outputTokens: totalKnown(trials, 'outputTokens'),
      costUsd,
      incomplete: trials.filter((t) => t.spendIncomplete || (counts(t) && unmeasured(t))).length,
      providerRetries: sum(trials.map(({ providerRetries }) => providerRetries)),
    },
  }
}

function rateOf(values: (boolean | null)[]): Rate {
  const n = values.filter((value) => value !== null).length
  const count = values.filter(Boolean).length
  return { count, n, interval: n === 0 ? null : wilson(count, n) }
}

function each<Key extends string, Value>(keys: readonly Key[], value: (key: Key) => Value) {
  return Object.fromEntries(keys.map((key) => [key, value(key)])) as Record<Key, Value>
}

function howMany(endings: { termination: string | null }[], termination: string): number {
  return endings.filter((ending) => ending.termination === termination).length
}

function sum(values: number[]): number {
  return values.reduce((a, b) => a + b, 0)
}

function commonest(texts: string[]): string | null {
  const tally = new Map<string, number>()
  for (const text of texts) tally.set(text, (tally.get(text) ?? 0) + 1)
  return [...tally].sort((a, b) => b[1] - a[1])[0]?.[0] ?? null
}
