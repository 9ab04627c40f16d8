// First, so that Vitest's own additions to TaskMeta don't displace those below.

import type {} from 'vitest'
import type { Baseline, BaselineFile } from '../analysis/baseline/baseline.ts'
import type { RehearsedGate } from '../analysis/gate/foresee.ts'
import type { ArmSummary } from '../analysis/summary/arm.ts'
import type { Comparison } from '../analysis/summary/comparison.ts'
import type { Forecast } from '../analysis/summary/forecast.ts'
import type { Ballot } from '../analysis/tally/tally.ts'
import type { DeclaredArm } from '../data/arm.ts'
import type { DeclaredComparison } from '../data/comparison.ts'
import type { Metric } from '../data/metrics.ts'
import type { GateResult, OwnValues, TrialRecord } from '../data/record.ts'
import type { Material, Tally } from '../data/tally.ts'
import type { Declaration } from '../engine/plan/comparisons.ts'
import type { ExperimentRequest } from '../engine/run.ts'

/** How each call of a worker fails once an edit has ended its pass. */
export const SUPERSEDED = 'An edit has started another pass.'

/** Set by `trials plan` and `trials prompts`, for the Vitest that they start. */
export const PLAN_VARIABLE = 'VITEST_TRIALS_PLAN'

/** Our pool sets this variable in its workers, to `run` or to `collect`. */
export const POOL_VARIABLE = 'VITEST_TRIALS_POOL'

/** Our messages travel beside Vitest's own, under this key. */
export const ENVELOPE = '__vitest_trials__'

export function isOurs(message: unknown): message is { [ENVELOPE]: unknown } {
  return typeof message === 'object' && message !== null && ENVELOPE in message
}

/** Texts travel as bytes, which stay off the heap until a gate reads them. */
export type PackedRecord = Omit<TrialRecord, 'prompt' | 'reply' | 'replies' | 'answer'> & {
  texts: Partial<
    Record<'prompt' | 'reply' | 'replies' | 'answer' | 'diff' | 'transcript', Uint8Array | null>
  >
}

export interface RecordPage {
  records: PackedRecord[]
  /** Where the next page starts. Null after the last. */
  next: number | null
}

export interface CheckReply {
  n: number
  /** The spec of each of its tasks. */
  specs: (string | null)[]
  /** The small files that its agent starts with, where its result is an answer. */
  files: Material['files']
  /** The values of all the scorers of its experiment. */
  scored: Metric[]
}

export interface CollectReply {
  summary: ArmSummary
  /** Why it has fewer trials than were planned. Null where it has them all. */
  shortfall: string | null
}

/** What a worker, which holds one experiment file, may ask of the main process. */
export interface EngineCalls {
  /** Resolves with the arms of all the experiments, in order. */
  check(experiments: Declaration[], gates: RehearsedGate[]): Promise<CheckReply[]>
  /** A dry run resolves with a forecast, and has nothing to collect. */
  plan(experiment: ExperimentRequest): Promise<Forecast | undefined>
  collect(experiment: string, arm: string): Promise<CollectReply>
  records(
    experiment: string,
    arm: string,
    page: { from: number; full: boolean },
  ): Promise<RecordPage>
  /** `values` are by trial id. */
  saveOwn(experiment: string, arm: string, values: Record<string, OwnValues>): Promise<ArmSummary>
  checkSummarizer(options: unknown): Promise<void>
  summarize(
    options: unknown,
    ballot: Pick<Ballot, 'k' | 'answers'>,
  ): Promise<{ text: string; note: string }>
  saveTallies(experiment: string, tallies: Tally[]): Promise<void>
  /** A dry run checks nothing. */
  checkTasks(
    file: string,
    options: unknown,
  ): Promise<{ problems: string[]; advice: string[] } | undefined>
  comparisons(experiment: string): Promise<Comparison[]>
  recordGate(experiment: string, index: number, result: GateResult): Promise<void>
  /** `file` is the experiment file. */
  baselines(file: string): Promise<BaselineFile>
  saveBaselines(file: string, baselines: Baseline[]): Promise<undefined>
}

declare module 'vitest' {
  interface TaskMeta {
    /** An arm's figures, once it has run. */
    trials?: Omit<ArmSummary, 'settings'>
    /** An arm's declaration, while files are only being collected. */
    declaredArm?: DeclaredArm
    declaredComparisons?: DeclaredComparison[]
    rehearsedGate?: RehearsedGate
    /** The options of a `checkTask()`. */
    declaredCheck?: unknown
    /** In a dry run, on the first test of an experiment. */
    forecast?: Forecast
  }
}
