import type { TrialRecord } from '../../data/record.ts'
import type { ArmEntry } from './entries.ts'
import { GateCall } from './gate-call.ts'

/** One condition of an experiment, as `trial()` returns it. */
export interface Arm {
  readonly name: string
  /** Its records. Only inside a gate, where they have all been collected. */
  readonly trials: TrialRecord[]
}

const entries = new WeakMap<object, ArmEntry>()

export function handleFor(entry: ArmEntry): Arm {
  const trials = () => {
    GateCall.required.read(entry, 'arm.trials')
    return [...(entry.records ?? [])]
  }
  // Not enumerable, so that printing an arm reads no results.
  const arm = Object.defineProperty({ name: entry.name }, 'trials', { get: trials })
  entries.set(arm, entry)
  return arm as Arm
}

export function entryOf(value: unknown): ArmEntry | undefined {
  return typeof value === 'object' && value !== null ? entries.get(value) : undefined
}
