import { join, resolve } from 'node:path'
import type { Reporter, TestProject, Vitest } from 'vitest/node'
import { isLitter } from '../../base/files/intake.ts'
import { isWithin } from '../../base/files/paths.ts'
import { DEFAULT_FOLDER } from '../../base/files/state-folder.ts'
import type { DeclaredArm } from '../../data/arm.ts'
import type { Declaration } from '../../engine/plan/comparisons.ts'
import { WatchMemory, type WatchPass } from '../../engine/plan/preview.ts'
import type { Settings } from '../../engine/settings.ts'
import { isServer } from '../../store/location.ts'
import { inputsOf } from './inputs.ts'

/** What Vitest names as the cause when the user presses r, a or Enter, or clicks on a test. */
const ASKED_FOR = new Set([undefined, 'rerun all tests', 'rerun test', 'rerun suite'])

// An edit to the config restarts the plugin, and must not count as a first pass.
const memories = new WeakMap<Vitest, WatchMemory>()

export interface Watched {
  isExperiment(file: string): boolean
  /** Ends the pass that is under way, if any, so that the next one sees the edit. */
  supersede(): boolean
  /** A fault has stopped the pass, so the file that just ended did not get its turn. */
  stopped(): boolean
}

/** Reruns an experiment file when anything that its arms read is saved. */
export class Watch {
  readonly reporter: Reporter
  readonly #vitest: Vitest
  readonly #memory: WatchMemory
  /** The declared arms of each experiment file. */
  readonly #arms = new Map<string, { root: string; arms: DeclaredArm[] }>()
  /** The same for the options of `checkTask()`, which name tasks as an arm's do. */
  readonly #checks = new Map<string, { root: string; arms: Pick<DeclaredArm, 'options'>[] }>()
  #unfinished = new Set<string>()
  /** Vitest never drops a changed file that its filter leaves out, and that is no news. */
  #noted = new Set<string>()
  #full: boolean

  constructor(vitest: Vitest, watched: Watched) {
    this.#vitest = vitest
    this.#full = !memories.has(vitest)
    this.#memory = memories.get(vitest) ?? new WatchMemory()
    memories.set(vitest, this.#memory)
    this.reporter = {
      onWatcherRerun: (_, trigger) => {
        this.#full = ASKED_FOR.has(trigger)
      },
      onTestRunStart: (specifications) => {
        this.#unfinished = new Set(specifications.map(({ moduleId }) => moduleId))
        for (const file of this.#unfinished) this.#checks.delete(file)
        this.#noted = new Set(vitest.watcher.changedTests)
      },
      onTestModuleEnd: ({ moduleId }) => {
        if (!watched.stopped()) this.#unfinished.delete(moduleId)
      },
    }

    vitest.config.watchTriggerPatterns = [
      ...(vitest.config.watchTriggerPatterns ?? []),
      { pattern: /./, testsToRun: (path) => this.#readersOf(path) },
    ]
    // This comes after Vitest's own listeners, which have noted the files to rerun by then.
    vitest.vite.watcher.on('all', (event, path) => {
      if (event === 'unlink' && this.#readersOf(path)) vitest.watcher.onFileChange(path)
      const { changedTests } = vitest.watcher
      const changed = [...changedTests].filter(
        (file) => !this.#noted.has(file) && watched.isExperiment(file),
      )
      if (changed.length === 0) return
      const cut = watched.supersede()
      // Vitest drops the files that a cancelled pass had yet to run.
      if (cut || changed.some((file) => this.#unfinished.has(file))) {
        for (const file of this.#unfinished) changedTests.add(file)
      }
      if (cut) void vitest.cancelCurrentRun('keyboard-input')
    })
  }

  get pass(): WatchPass {
    return { memory: this.#memory, full: this.#full }
  }

  /** Takes all that some files declare. */
  learn({ config: { root } }: TestProject, declarations: Declaration[]): void {
    for (const file of new Set(declarations.map(({ file }) => file))) {
      const arms = declarations.flatMap((one) => (one.file === file ? one.arms : []))
      this.#arms.set(resolve(root, file), { root, arms })
      const outside = (path: string) => !isWithin(path, this.#vitest.config.root)
      this.#vitest.vite.watcher.add(arms.flatMap((arm) => inputsOf(arm, root)).filter(outside))
    }
  }

  learnCheck({ config: { root } }: TestProject, file: string, options: unknown): void {
    const { arms = [] } = this.#checks.get(resolve(root, file)) ?? {}
    this.#checks.set(resolve(root, file), { root, arms: [...arms, { options }] })
  }

  /** A `package.json` in the cache would have Vitest rerun everything, for ever. */
  ignoreStore({ root, location }: Settings): void {
    const files = isServer(location)
      ? []
      : ['', '-wal', '-shm', '.lock'].map((suffix) => location + suffix)
    this.#vitest.vite.watcher.unwatch([join(root, DEFAULT_FOLDER), ...files])
  }

  #readersOf(path: string): string[] | undefined {
    const readers = [...this.#arms, ...this.#checks].filter(([, { root, arms }]) =>
      arms.some((arm) => inputsOf(arm, root).some((input) => isWithin(path, input))),
    )
    return readers.length === 0 || isLitter(path) ? undefined : readers.map(([file]) => file)
  }
}
