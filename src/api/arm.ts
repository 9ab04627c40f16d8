import type { PackedRecord } from '../protocol.ts'
import type { TrialRecord } from '../record.ts'
import type { ArmSummary } from '../summary/summary.ts'
import { isSelected } from './declare.ts'
import type { ArmEntry } from './experiment.ts'

/** One condition of an experiment, as `trial()` returns it. */
export interface Arm {
  readonly name: string
  /** Its records. Only inside a gate, where they have all been collected. */
  readonly trials: TrialRecord[]
}

/** A gate's reading of its arms. It remembers a gap, so that no try/catch can get past one. */
export class Evidence {
  static current: Evidence | undefined

  read = false
  /** A filter left out an arm that the gate needs. */
  filtered: string | undefined
  /** Why the gate can't be decided. */
  undecidable: string | undefined
  readonly findings: string[] = []
  readonly warnings: string[] = []

  static get required(): Evidence {
    if (Evidence.current) return Evidence.current
    throw new Error("An arm's results can be read only inside gate(name, () => { ... }).")
  }

  refuse(reason: string): never {
    this.undecidable ??= reason
    throw new Error(reason)
  }

  summaryOf(arm: ArmEntry): ArmSummary {
    this.read = true
    const { name, result } = arm
    if (arm.skipped) this.refuse(`Arm "${name}" is skipped, so there is nothing to judge.`)
    if (!isSelected(arm)) {
      this.filtered ??= `Arm "${name}" was not selected.`
      throw new Error(this.filtered)
    }
    if (!result) this.refuse(`Arm "${name}" has not run yet. Move the gate below its experiment.`)
    if (result.shortfall) {
      const { counted, planned } = result.summary
      const has = counted === 0 ? 'no data' : `only ${counted} of its ${planned} trials`
      this.refuse(`Arm "${name}" has ${has}, so there is too little to judge.`)
    }
    return result.summary
  }
}

const entries = new WeakMap<object, ArmEntry>()

export function handleFor(entry: ArmEntry): Arm {
  const trials = () => {
    Evidence.required.summaryOf(entry)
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

export function unpack({ prompt, reply, ...figures }: PackedRecord): TrialRecord {
  const text = (bytes: Uint8Array) => new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes)
  return {
    ...figures,
    get prompt() {
      return prompt ? text(prompt) : ''
    },
    get reply() {
      return reply && text(reply)
    },
  }
}
