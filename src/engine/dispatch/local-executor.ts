import type { DeclaredArm } from '../../data/arm.ts'
import type { ArmProfile, CellProfile } from '../../data/profile.ts'
import { runAttempt } from '../attempt/run-attempt.ts'
import { Preparer } from '../prepare/prepare.ts'
import type { Cell, PreparedArm } from '../prepare/prepared.ts'
import { profileOf } from '../prepare/profile.ts'
import type { RunResources } from '../run-resources.ts'
import type { Settings } from '../settings.ts'
import type { AttemptHooks, AttemptRequest, Executor } from './executor.ts'

interface Ready {
  arm: PreparedArm
  cell: Cell
  provider: string
}

/** Runs trials in this machine's sandboxes. */
export class LocalExecutor implements Executor {
  readonly #settings: Settings
  readonly #resources: RunResources
  readonly #preparer: Preparer
  readonly #worker: string | null
  readonly #root: string
  readonly #ready = new WeakMap<CellProfile, Ready>()
  /** What `lanes` last said, which each trial records. */
  #lanes: number

  /** A `worker` has settings of its own beside those of the project that it was sent. */
  constructor(
    settings: Settings,
    resources: RunResources,
    worker?: { name: string; settings: Settings },
  ) {
    this.#settings = settings
    this.#resources = resources
    this.#preparer = new Preparer(settings, resources, worker?.settings)
    this.#worker = worker?.name ?? null
    this.#root = (worker?.settings ?? settings).root
    this.#lanes = settings.concurrency
  }

  async prepare(arms: DeclaredArm[]): Promise<ArmProfile[]> {
    const resources = this.#resources
    const profiles: ArmProfile[] = []
    for (const arm of await resources.inTurn(() => this.#preparer.prepare(arms))) {
      const profile = await profileOf(arm, () => resources.db(this.#settings.location))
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
    // The arms beside a serial one must run under the same load as it does.
    this.#lanes = arms.some(({ serial }) => serial) ? 1 : this.#settings.concurrency
    return this.#lanes
  }

  async attempt(profile: CellProfile, { trial, ...request }: AttemptRequest, hooks: AttemptHooks) {
    const { arm, cell, provider } = this.#ready.get(profile) as Ready
    return runAttempt(
      { ...trial, arm, cell },
      {
        ...request,
        ...hooks,
        store: await this.#resources.store(this.#settings.location),
        root: this.#root,
        throttle: this.#resources.throttle(provider),
        machine: { concurrency: this.#lanes, worker: this.#worker },
      },
    )
  }
}
