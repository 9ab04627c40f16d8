import type { BaselineFile } from '../../analysis/baseline/baseline.ts'
import type { Witness } from '../../analysis/gate/verdict.ts'
import { byTask } from '../../analysis/summary/contrast.ts'
import type { GateStop } from '../../engine/plan/stopping.ts'
import { isSelected } from './declare.ts'
import type { ArmEntry, GateEntry } from './entries.ts'

/** A gate's reading of its arms. It remembers a gap, so that no try/catch can get past one. */
export class Evidence {
  static #current: Evidence | undefined

  readonly gate: GateEntry
  /** The baselines are absent while a gate is only rehearsed, before its trials. */
  readonly baselines: BaselineFile | undefined
  /** What a rehearsed gate will ask. */
  readonly stops: GateStop[] = []
  read = false
  /** A filter left out an arm that the gate needs, or it has only a preview. */
  filtered: string | undefined
  /** Why the gate can't be decided. */
  undecidable: string | undefined
  readonly findings: string[] = []
  readonly warnings = new Set<string>()

  constructor(gate: GateEntry, baselines?: BaselineFile) {
    this.gate = gate
    this.baselines = baselines
  }

  static get required(): Evidence {
    if (Evidence.#current) return Evidence.#current
    throw new Error("An arm's results can be read only inside gate(name, () => { ... }).")
  }

  get rehearsal(): boolean {
    return !this.baselines
  }

  /** Calls the gate's function, and gives what it threw. */
  async recordAssertions(): Promise<{ error: unknown } | undefined> {
    Evidence.#current = this
    try {
      if ((await this.gate.assertions()) === false) throw new Error('The gate returned false.')
      return undefined
    } catch (error) {
      return { error }
    } finally {
      Evidence.#current = undefined
    }
  }

  refuse(reason: string): never {
    this.undecidable ??= reason
    throw new Error(reason)
  }

  /** Refuses, in a `gate.stopEarly`, any reading of an arm but `toHaveRate`. */
  requirePlainGate(what: string): void {
    if (!this.gate.stopEarly) return
    this.refuse(`gate.stopEarly takes only toHaveRate, not ${what}. Move that to a plain gate().`)
  }

  witness(arm: ArmEntry): Witness {
    this.read = true
    const { name, result, records = [] } = arm
    if (arm.skipped) this.refuse(`Arm "${name}" is skipped, so there is nothing to judge.`)
    if (!isSelected(arm)) {
      this.filtered ??= `Arm "${name}" was not selected.`
      throw new Error(this.filtered)
    }
    if (!result) this.refuse(`Arm "${name}" has not run yet. Move the gate below its experiment.`)
    const { summary, shortfall } = result
    if (summary.preview || summary.shard) {
      this.filtered ??= `Arm "${name}" has only ${summary.shard ? 'a shard’s share of its trials' : 'a preview'}.`
      throw new Error(this.filtered)
    }
    if (shortfall) {
      const { counted, planned } = summary
      const has = counted === 0 ? 'no data' : `only ${counted} of its ${planned} trials`
      this.refuse(`Arm "${name}" has ${has}, so there is too little to judge.`)
    }
    if (summary.stopEarly?.by === 'gate' && !this.gate.stopEarly) {
      this.refuse(
        `A gate.stopEarly may end arm "${name}" before this gate has its evidence. Make both gates of one kind.`,
      )
    }
    return { summary, trials: byTask(summary.tasks, records) }
  }
}
