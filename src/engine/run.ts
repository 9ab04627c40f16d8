import type { DeclaredArm } from '../arm/options.ts'
import { messageOf, SetupError } from '../errors.ts'
import { endAbandonedAttempts } from '../store/attempts.ts'
import { readLatestRun } from '../store/read.ts'
import { beginRun, endRun } from '../store/runs.ts'
import { openSqlite } from '../store/sqlite.ts'
import type { Store } from '../store/tables.ts'
import { type RunSummary, summarizeRun } from '../summary/summary.ts'
import { Experiment } from './experiment.ts'
import { type ExperimentOutline, planExperiment } from './plan.ts'
import { type PreparedArm, Preparer } from './prepare.ts'
import type { Progress } from './progress.ts'
import type { Settings } from './settings.ts'

export interface ExperimentRequest extends ExperimentOutline {
  arms: (DeclaredArm & { prompts?: string[][] })[]
}

export interface RunOptions {
  storeFile: string
  signal: AbortSignal
  onProgress(progress: Progress): void
}

/** One pass over some experiments, on one store. Its caller makes one call at a time. */
export class Run {
  readonly #options: RunOptions
  readonly #preparers = new Map<Settings, Preparer>()
  readonly #experiments: Experiment[] = []
  readonly #checkedArms = new Set<string>()
  readonly #plannedArms = new Set<string>()
  #store: Store | undefined
  #id: number | undefined

  constructor(options: RunOptions) {
    this.#options = options
  }

  /** Spends no money. Rejects with a `SetupError` if any of these arms could not run. */
  check(settings: Settings, arms: DeclaredArm[]): Promise<PreparedArm[]> {
    const { signal, onProgress } = this.#options
    const preparer =
      this.#preparers.get(settings) ??
      new Preparer(settings, {
        signal,
        db: () => this.#open(),
        onWork: (doing) => onProgress({ type: 'preparing', doing }),
      })
    this.#preparers.set(settings, preparer)
    for (const arm of arms) this.#checkedArms.add(keyOf(settings, arm))
    return preparer.prepare(arms)
  }

  async plan(settings: Settings, declared: ExperimentRequest): Promise<Experiment> {
    const prepared = await this.check(settings, declared.arms)
    const arms = prepared.map((arm, index) => ({ ...arm, prompts: declared.arms[index]?.prompts }))
    const db = await this.#open()
    // Not before, so that a run which its checks stopped never becomes the latest one.
    this.#id ??= await beginRun(db)
    const runId = this.#id
    const plan = await db
      .transaction()
      .execute((transaction) => planExperiment(transaction, runId, settings, declared, arms))
    for (const { cell, step } of plan.trials) if (step) await cell.grading?.confirm()
    for (const arm of declared.arms) this.#plannedArms.add(keyOf(settings, arm))
    const { signal, onProgress } = this.#options
    const experiment = new Experiment(plan, { db, runId, signal, onProgress })
    this.#experiments.push(experiment)
    return experiment
  }

  /** `allLoaded` says that no file kept its arms from being checked. */
  async end(allLoaded: boolean): Promise<RunSummary | undefined> {
    const store = this.#store
    try {
      if (!store || this.#id === undefined) return undefined
      const collected = this.#experiments.filter(({ complete }) => complete).map(({ id }) => id)
      const complete =
        allLoaded &&
        this.#plannedArms.size === this.#checkedArms.size &&
        collected.length === this.#experiments.length
      await endRun(store.db, this.#id, complete, collected)
      const run = await readLatestRun(store.db)
      return run && summarizeRun(run)
    } finally {
      await store?.close()
      await Promise.all([...this.#preparers.values()].map((preparer) => preparer.close()))
    }
  }

  async #open(): Promise<Store['db']> {
    if (this.#store) return this.#store.db
    const { storeFile } = this.#options
    const store = await openSqlite(storeFile)
    try {
      if (!(await store.claim())) {
        throw new SetupError(
          `Another run is using ${storeFile}. Wait for it to end, or set TRIALS_STORE to another folder.`,
        )
      }
      await endAbandonedAttempts(store.db)
    } catch (error) {
      await store.close()
      if (error instanceof SetupError) throw error
      throw new SetupError(`The store ${storeFile} can't be written to: ${messageOf(error)}.`)
    }
    this.#store = store
    return store.db
  }
}

function keyOf({ root }: Settings, { file, experiment, name }: DeclaredArm): string {
  return JSON.stringify([root, file, experiment, name])
}
