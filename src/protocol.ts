import type { DeclaredArm } from './arm/options.ts'
import type { ExperimentRequest } from './engine/run.ts'
import type { GateResult, TrialRecord } from './record.ts'
import type { ArmSummary } from './summary/summary.ts'

/** Set in our pool's workers, to `run` or to `collect`. */
export const POOL_VARIABLE = 'VITEST_TRIALS_POOL'

/** Our messages travel beside Vitest's own, under this key. */
export const ENVELOPE = '__vitest_trials__'

export function isOurs(message: unknown): message is { [ENVELOPE]: unknown } {
  return typeof message === 'object' && message !== null && ENVELOPE in message
}

/** Texts travel as bytes, which stay off the heap until a gate reads them. */
export type PackedRecord = Omit<TrialRecord, 'prompt' | 'reply'> & {
  prompt: Uint8Array | null
  reply: Uint8Array | null
}

export interface CollectedArm {
  summary: ArmSummary
  /** Why it has fewer trials than were planned. Null where it has them all. */
  shortfall: string | null
}

/** What a worker, which holds one experiment file, may ask of the main process. */
export interface EngineCalls {
  /** Resolves with each arm's `n` and the spec of each of its tasks. */
  check(arms: DeclaredArm[]): Promise<{ n: number; specs: (string | null)[] }[]>
  plan(experiment: ExperimentRequest): Promise<void>
  collect(experiment: string, arm: string): Promise<CollectedArm>
  records(experiment: string, arm: string): Promise<PackedRecord[]>
  recordGate(experiment: string, index: number, result: GateResult): Promise<void>
}

declare module 'vitest' {
  interface TaskMeta {
    /** An arm's figures, once it has run. */
    trials?: Omit<ArmSummary, 'settings'>
    /** An arm's declaration, while files are only being collected. */
    declaredArm?: DeclaredArm
  }
}
