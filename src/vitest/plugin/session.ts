import { tmpdir } from 'node:os'
import { dirname } from 'node:path'
import type { Reporter, TestModule, TestProject, TestSpecification, Vitest } from 'vitest/node'
import { ProgressDisplay } from '../../../reporters/terminal/progress.ts'
import { formatSummary } from '../../../reporters/terminal/summary.ts'
import { RunResources } from '../../engine/run-resources.ts'
import { unknownVariables } from '../../engine/settings.ts'
import { removeAtExit } from '../../parts/sandbox/scratch.ts'
import { PLAN_VARIABLE } from '../protocol.ts'
import { selectByInputs } from './changed.ts'
import { Pass } from './pass.ts'
import type { WorkerLink } from './pool.ts'
import { declarationsIn, gatesIn, settingsOf } from './project.ts'
import { publish, reportersOf } from './publish.ts'
import { screenOf } from './screen.ts'
import { unmatchedPattern } from './selection.ts'
import { Watch } from './watch.ts'

const SIGNALS = ['SIGINT', 'SIGTERM'] as const

/** Ties the engine to one Vitest instance, for all of its projects that have the plugin. */
export class Session {
  readonly #vitest: Vitest
  readonly #projects = new Set<TestProject>()
  readonly #screen: ReturnType<typeof screenOf>
  readonly #progress: ProgressDisplay
  readonly #watch: Watch | undefined
  #resources: RunResources | undefined
  #pass: Pass | undefined
  readonly #warned = new Set<string>()
  /** The end of the passes that edits cut short, whose last trial may still be under way. */
  #superseded: Promise<unknown> = Promise.resolve()

  constructor(vitest: Vitest) {
    this.#vitest = vitest
    this.#screen = screenOf(vitest, isDry())
    this.#progress = new ProgressDisplay(this.#screen)
    // The live line must be gone before any other reporter prints, and the summary comes last.
    const clear = () => this.#progress.clear()
    const first: Reporter = {
      onUserConsoleLog: clear,
      onTestCaseResult: clear,
      onTestModuleEnd: clear,
      onTestRunEnd: clear,
      onWatcherRerun: clear,
    }
    const last: Reporter = {
      onTestRunStart: (specifications) => this.#start(specifications),
      onTestRunEnd: (modules, errors) => this.#end(modules, errors.length === 0),
    }
    vitest.config.reporters.unshift(first)
    vitest.config.reporters.push(last)
    if (!isDry()) for (const message of unknownVariables(process.env)) this.#warn(message)
    if (vitest.config.changed || vitest.config.related) {
      selectByInputs(
        vitest,
        ({ project }) => this.#projects.has(project),
        (some) => this.#collectQuietly(some),
      )
    }
    // Vitest exits on these without ending the run.
    const onSignal = () => this.#pass && this.#progress.interrupted(this.#pass.spentUsd)
    for (const signal of SIGNALS) process.once(signal, onSignal)
    vitest.onClose(() => {
      for (const signal of SIGNALS) process.off(signal, onSignal)
    })
    if (!vitest.config.watch) return

    this.#watch = new Watch(vitest, {
      isExperiment: (file) => [...this.#projects].some((project) => project.matchesTestGlob(file)),
      stopped: () => this.#pass?.stopped ?? false,
      supersede: () => {
        const pass = this.#pass?.superseded ? undefined : this.#pass
        pass?.supersede()
        return Boolean(pass)
      },
    })
    vitest.config.reporters.unshift(this.#watch.reporter)
    vitest.onClose(async () => {
      this.#resources?.cancel()
      await this.#superseded
    })
  }

  add(project: TestProject): void {
    this.#projects.add(project)
    // Vitest leaves its own temporary folder behind on a signal.
    if (dirname(project.tmpDir) === tmpdir()) removeAtExit(project.tmpDir)
  }

  connect(project: TestProject): WorkerLink {
    const pass = this.#currentPass()
    // Vitest forgets these listeners at the start of each pass.
    this.#vitest.onCancel(() => {
      if (pass.superseded) return
      this.#progress.leave()
      pass.cancel()
    })
    return pass.connect(
      this.#settingsOf(project),
      (declared) => this.#watch?.learn(project, declared),
      (file, options) => this.#watch?.learnCheck(project, file, options),
    )
  }

  #warn(message: string): void {
    if (!this.#warned.has(message)) this.#progress.warn(message)
    this.#warned.add(message)
  }

  #settingsOf(project: TestProject) {
    return () => {
      const settings = settingsOf(project)
      this.#watch?.ignoreStore(settings)
      return settings
    }
  }

  #currentPass(): Pass {
    this.#resources ??= new RunResources((progress) => {
      this.#progress.show(progress)
      for (const reporter of reportersOf(this.#vitest)) reporter.onTrialsProgress?.(progress)
    })
    this.#pass ??= new Pass({
      dry: isDry(),
      // The watcher's `u` key changes this, and not the config.
      update: this.#vitest.snapshot.options.updateSnapshot,
      warn: (message) => this.#warn(message),
      resources: this.#resources,
      watch: this.#watch?.pass,
      after: this.#superseded,
    })
    return this.#pass
  }

  /** A fault in the last file must stop the run before the first file spends anything. */
  async #start(specifications: readonly TestSpecification[]): Promise<void> {
    const ours = specifications.filter(({ project }) => this.#projects.has(project))
    if (this.#resources?.signal.aborted) {
      await this.#superseded
      this.#resources = undefined
    }
    if (ours.length < 2 || this.#vitest.config.mergeReports) return
    const pass = this.#currentPass()
    await this.#collectQuietly(ours)
    for (const project of this.#projects) {
      const modules = ours.flatMap((one) => (one.project === project && one.testModule) || [])
      const experiments = declarationsIn(modules)
      this.#watch?.learn(project, experiments)
      // The pass keeps the problem, and fails every arm and gate with it.
      if (experiments.length > 0)
        await pass.check(this.#settingsOf(project), experiments, gatesIn(modules)).catch(ignore)
    }
    this.#progress.clear()
  }

  /** Whatever loading a file prints or throws, it does so again in the run proper. */
  async #collectQuietly(specifications: TestSpecification[]): Promise<void> {
    const { config } = this.#vitest
    const { onConsoleLog } = config
    const { exitCode } = process
    config.onConsoleLog = () => false
    await this.#vitest.collectTests(specifications).catch(ignore)
    config.onConsoleLog = onConsoleLog
    process.exitCode = exitCode
  }

  async #end(modules: readonly TestModule[], undisturbed: boolean): Promise<void> {
    const pass = this.#pass
    this.#pass = undefined
    if (pass?.superseded) {
      this.#superseded = Promise.allSettled([this.#superseded, pass.end(false)])
      return
    }
    const ours = modules.filter(({ project }) => this.#projects.has(project))
    const summaries = await pass?.end(
      undisturbed && ours.every((module) => module.errors().length === 0),
    )
    this.#progress.end()
    const unmatched = ours.length > 0 && unmatchedPattern(this.#vitest, modules)
    if (unmatched && !isDry()) {
      this.#vitest.logger.error(unmatched)
      process.exitCode = 1
    }
    for (const { store, summary } of summaries ?? []) {
      this.#screen.print(formatSummary(summary, this.#screen))
      await publish(this.#vitest, store, summary)
    }
  }
}

const isDry = () => Boolean(process.env[PLAN_VARIABLE])

function ignore(): void {}
