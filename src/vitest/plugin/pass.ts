import { setImmediate } from 'node:timers/promises'
import pLimit from 'p-limit'
import type { BaselineFile } from '../../analysis/baseline/baseline.ts'
import { readBaselines, writeBaselines } from '../../analysis/baseline/file.ts'
import type { RehearsedGate } from '../../analysis/gate/foresee.ts'
import type { ArmSummary } from '../../analysis/summary/arm.ts'
import { summarizeArm } from '../../analysis/summary/arm.ts'
import { comparisonsOf, type RunSummary } from '../../analysis/summary/summary.ts'
import { messageOf, SetupError } from '../../base/errors.ts'
import { plural } from '../../base/units.ts'
import { listCounts } from '../../base/words.ts'
import { Spending } from '../../engine/dispatch/budget.ts'
import type { Obstacles } from '../../engine/dispatch/dispatch.ts'
import type { Experiment } from '../../engine/experiment.ts'
import type { Declaration } from '../../engine/plan/comparisons.ts'
import { Run, type RunOptions } from '../../engine/run.ts'
import type { Settings } from '../../engine/settings.ts'
import { type EngineCalls, SUPERSEDED } from '../protocol.ts'
import { foreseeGates } from './foresee.ts'
import type { WorkerLink } from './pool.ts'
import { pageOf } from './records.ts'

const summarizer = () => import('../../engine/summarizer.ts')

export interface PassOptions extends Pick<RunOptions, 'resources' | 'watch' | 'after'> {
  /** The pass only forecasts, and starts no trial. */
  dry: boolean
  update: BaselineFile['update']
  warn(message: string): void
}

/** One `vitest run`, or one pass of watch mode: it lets the workers at the engine, in turn. */
export class Pass {
  readonly #options: PassOptions
  readonly #spending = new Spending()
  readonly #halt = new AbortController()
  /** The workers' calls that have no answer yet. */
  readonly #pending = new Set<(error: Error) => void>()
  readonly #runs = new Map<string, Run>()
  readonly #queue = pLimit(1)
  #started = false
  /** Once set, every call fails with it: nothing more is spent. */
  #problem: Error | undefined

  constructor(options: PassOptions) {
    this.#options = options
  }

  /** No file that ends from now on has had its turn. */
  get stopped(): boolean {
    return Boolean(this.#problem)
  }

  get superseded(): boolean {
    return this.#problem?.message === SUPERSEDED
  }

  cancel(): void {
    this.#options.resources.cancel()
    this.#halt.abort(this.#options.resources.signal.reason)
  }

  /** Lets the workers go at once. The trial under way goes on, until a later pass finds it stale. */
  supersede(): void {
    this.#problem = new Error(SUPERSEDED)
    this.#halt.abort(this.#problem)
    for (const reject of this.#pending) reject(this.#problem)
  }

  check(settings: () => Settings, experiments: Declaration[], gates: RehearsedGate[]) {
    return this.#inTurn(async () => {
      const checked = await this.#runFor(settings()).check(settings(), experiments)
      const baselinesOf = (file: string) => this.#baselines(settings(), file)
      for (const warning of foreseeGates(gates, experiments, checked, baselinesOf)) {
        this.#options.warn(warning)
      }
      return checked
    })
  }

  /** What has been spent, on attempts that are under way too. */
  get spentUsd(): number {
    return this.#spending.spentUsd + this.#spending.runningUsd
  }

  #baselines({ root }: Settings, file: string): BaselineFile {
    return { ...readBaselines(root, file), update: this.#options.update }
  }

  /** The last two are told what the worker's file declares, and which tasks it checks. */
  connect(
    settings: () => Settings,
    onCheck: (declared: Declaration[]) => void,
    onTasks: (file: string, options: unknown) => void,
  ): WorkerLink {
    // This process is idle while the worker starts. The checks meet any fault again, and report it.
    setImmediate()
      .then(() => this.#options.resources.warmUp(settings()))
      .catch(() => {})
    const experiments = new Map<string, Experiment>()
    let waiting = 0
    const on = <T>(name: string, work: (experiment: Experiment) => Promise<T>) => {
      waiting++
      return this.#inTurn(() => work(experiments.get(name) as Experiment)).finally(() => waiting--)
    }
    const calls: EngineCalls = {
      check: async (declared, gates) => {
        onCheck(declared)
        const checked = await this.check(settings, declared, gates)
        return checked.flatMap(({ arms, scored }) =>
          arms.map((arm) => ({
            n: arm.n,
            specs: arm.cells.map(({ spec }) => spec),
            files: arm.material,
            scored,
          })),
        )
      },
      plan: (declared) =>
        this.#inTurn(async () => {
          const run = this.#runFor(settings())
          if (this.#options.dry) return run.forecast(settings(), declared)
          experiments.set(declared.name, await run.plan(settings(), declared))
          return undefined
        }),
      collect: (name, arm) =>
        on(name, async (experiment) => {
          this.#started = true
          const obstacles = await experiment.collect(arm)
          const summary = summarizeArm(await experiment.read(arm))
          return { summary, shortfall: shortfallOf(summary, obstacles) }
        }),
      records: (name, arm, page) =>
        on(name, async (experiment) => pageOf(await experiment.read(arm), page)),
      saveOwn: (name, arm, values) =>
        on(name, async (experiment) => {
          await experiment.saveOwn(arm, values)
          return summarizeArm(await experiment.read(arm))
        }),
      checkSummarizer: (options) =>
        this.#inTurn(
          async () => void (await (await summarizer()).prepareSummarizer(options, settings())),
        ),
      summarize: (options, ballot) =>
        this.#inTurn(async () => {
          const { resources } = this.#options
          const db = await resources.db(settings().location)
          const context = {
            settings: settings(),
            db,
            spending: this.#spending,
            signal: resources.signal,
          }
          return (await summarizer()).summarize(options, ballot, context)
        }),
      saveTallies: (name, tallies) => on(name, (experiment) => experiment.saveTallies(tallies)),
      checkTasks: (file, options) => {
        onTasks(file, options)
        return this.#inTurn(async () => {
          if (this.#options.dry || settings().shard) return undefined
          this.#runFor(settings())
          return (await import('./checks.ts')).checkTasks(
            options,
            settings(),
            this.#options.resources,
          )
        })
      },
      comparisons: (name) =>
        on(name, async (experiment) => comparisonsOf(await experiment.readAll())),
      baselines: async (file) => this.#baselines(settings(), file),
      saveBaselines: async (file, baselines) =>
        void writeBaselines(settings().root, file, baselines),
      recordGate: (name, index, result) =>
        on(name, (experiment) => experiment.recordGate(index, result)),
    }
    return { calls, close: () => void (waiting > 0 && this.#abandon()) }
  }

  async end(allLoaded: boolean): Promise<{ store: string; summary: RunSummary }[]> {
    await this.#queue(() => {})
    const ending = [...this.#runs].map(async ([store, run]) => ({
      store,
      summary: await run.end(allLoaded),
    }))
    return (await Promise.all(ending)).flatMap(({ store, summary }) =>
      summary ? { store, summary } : [],
    )
  }

  #abandon(): void {
    this.#problem ??= new Error('The run was stopped, because the worker of a file was lost.')
    this.cancel()
  }

  #runFor({ location }: Settings): Run {
    const options = {
      ...this.#options,
      location,
      halt: this.#halt.signal,
      spending: this.#spending,
    }
    const run = this.#runs.get(location) ?? new Run(options)
    this.#runs.set(location, run)
    return run
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const turn = this.#queue(async () => {
      if (this.#problem) throw this.#problem
      try {
        return await work()
      } catch (error) {
        const cause = error instanceof SetupError ? '' : 'The run had to stop: '
        const next = this.#started ? 'Finished trials are stored.' : 'No trial was started.'
        const message = `${cause}${messageOf(error)}`
        this.#problem ??= new Error(`${message}${/\n|[^.?]$/.test(message) ? '\n' : ' '}${next}`)
        throw this.#problem
      }
    })
    return new Promise((resolve, reject) => {
      if (this.#problem) reject(this.#problem)
      this.#pending.add(reject)
      turn.then(resolve, reject).finally(() => this.#pending.delete(reject))
    })
  }
}

function shortfallOf(arm: ArmSummary, { failure, budget }: Obstacles): string | null {
  if (arm.counted === arm.planned) return null
  const discarded = listCounts(arm.errors)
  const causes = [
    failure &&
      (discarded
        ? `Discarded attempts: ${discarded}. The last one says: ${failure.message}`
        : `${arm.stopEarly ? 'Its stopping rule waits for a trial that failed: ' : ''}${failure.message}`),
    budget && `${budget} Run again to go on.`,
  ]
  const cause = causes.filter(Boolean).join('\n') || 'The run was cancelled.'
  const planned = `${arm.stopEarly ? 'at most' : 'its'} ${arm.planned}`
  const got = arm.drawn
    ? `has ${plural(arm.counted, 'trial')}, and no verdict yet`
    : `collected ${arm.counted} of ${planned} trials`
  return `Arm "${arm.name}" ${got}. ${cause}\nFinished trials are stored.`
}
