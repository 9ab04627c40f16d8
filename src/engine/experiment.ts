import type { GateResult, OwnValues } from '../data/record.ts'
import type { Tally } from '../data/tally.ts'
import { readArm, readExperiment, type StoredArm, type StoredExperiment } from '../store/read.ts'
import { saveGates, saveOwnValues, saveTallies } from '../store/runs.ts'
import { transact } from '../store/transact.ts'
import { type DispatchContext, Dispatcher, type Obstacles } from './dispatch/dispatch.ts'
import type { Plan } from './plan/plan.ts'

/** A planned experiment: it collects its arms' trials, and keeps what is made of them. */
export class Experiment {
  readonly #plan: Plan
  readonly #db: DispatchContext['db']
  readonly #dispatcher: Dispatcher

  constructor(plan: Plan, context: DispatchContext) {
    this.#plan = plan
    this.#db = context.db
    this.#dispatcher = new Dispatcher(plan, context)
  }

  get id(): number {
    return this.#plan.id
  }

  /** Every planned trial counts, and none is a preview. */
  get complete(): boolean {
    return this.#dispatcher.complete && this.#plan.previews.length === 0
  }

  /** Runs the plan, other arms' trials included, until this arm's sample is what it will be. */
  collect(arm: string): Promise<Obstacles> {
    return this.#dispatcher.collect(arm)
  }

  read(arm: string): Promise<StoredArm> {
    return readArm(this.#db, this.#plan.armIds.get(arm) as number)
  }

  readAll(): Promise<StoredExperiment> {
    return readExperiment(this.#db, this.id)
  }

  saveOwn(arm: string, values: Record<string, OwnValues>): Promise<void> {
    return transact(this.#db, (db) =>
      saveOwnValues(db, this.#plan.armIds.get(arm) as number, values),
    )
  }

  saveTallies(tallies: Tally[]): Promise<void> {
    return saveTallies(this.#db, this.id, tallies)
  }

  async recordGate(index: number, result: GateResult): Promise<void> {
    this.#plan.gates[index] = result
    await saveGates(this.#db, this.id, this.#plan.gates)
  }
}
