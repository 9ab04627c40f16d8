import type { DeclaredArm } from '../../data/arm.ts'
import { attempt } from '../attempt/attempt.ts'
import { type Cell, type PreparedArm, Preparer } from '../prepare/prepare.ts'
import { type ArmProfile, type CellProfile, profileOf } from '../prepare/profile.ts'
import type { Workshop } from '../run-resources.ts'
import type { Settings } from '../settings.ts'
import type { AttemptHooks, Executor, Order } from './executor.ts'

interface Ready {
  arm: PreparedArm
  cell: Cell
  provider: string
}

/** Runs trials in this machine's sandboxes. */
export class LocalExecutor implements Executor {
  readonly #settings: Settings
  readonly #workshop: Workshop
  readonly #preparer: Preparer
  readonly #worker: string | null
  readonly #ready = new WeakMap<CellProfile, Ready>()
  /** What `lanes` last said, which each trial records. */
  #lanes: number

  /** A `worker` has settings of its own beside those of the project that it was sent. */
  constructor(
    settings: Settings,
    workshop: Workshop,
    worker?: { name: string; settings: Settings },
  ) {
    this.#settings = settings
    this.#workshop = workshop
    this.#preparer = new Preparer(settings, workshop, worker?.settings)
    this.#worker = worker?.name ?? null
    this.#lanes = settings.concurrency
  }

  async prepare(arms: DeclaredArm[]): Promise<ArmProfile[]> {
    const workshop = this.#workshop
    const profiles: ArmProfile[] = []
    for (const arm of await workshop.inTurn(() => this.#preparer.prepare(arms))) {
      const profile = await profileOf(arm, () => workshop.db(this.#settings.location))
      for (const [index, cell] of profile.cells.entries()) {
        this.#ready.set(cell, { arm, cell: arm.cells[index] as Cell, provider: profile.provider })
      }
      profiles.push(profile)
    }
    return profiles
  }

  async confirm(cells: CellProfile[]): Promise<void> {
    for (const cell of cells) await this.#ready.get(cell)?.cell.grading?.confirm()
  }

  async lanes(arms: ArmProfile[]): Promise<number> {
    // NemoClaw serves one trial at a time, and the arms beside it must run under the same load.
    const serial = arms.some(({ description }) => description.sandbox === 'nemoclaw')
    this.#lanes = serial ? 1 : this.#settings.concurrency
    return this.#lanes
  }

  async attempt(profile: CellProfile, { trial, ...order }: Order, hooks: AttemptHooks) {
    const { arm, cell, provider } = this.#ready.get(profile) as Ready
    return attempt(
      { ...trial, arm, cell },
      {
        ...order,
        ...hooks,
        store: await this.#workshop.store(this.#settings.location),
        throttle: this.#workshop.throttle(provider),
        machine: { concurrency: this.#lanes, worker: this.#worker },
      },
    )
  }
}
