import { realpathSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { explained, SetupError } from '../../base/errors.ts'
import { isWithin } from '../../base/files/paths.ts'
import { overlay } from '../../base/files/tree.ts'
import { Memo } from '../../base/memo.ts'
import { Redactor } from '../../base/redact.ts'
import type { DeclaredArm } from '../../data/arm.ts'
import type { MeteredLimit } from '../../parts/agent/agent.ts'
import { cannotPrice } from '../../parts/agent/pricing.ts'
import { agentDescriptor, agentTitle } from '../../parts/agent/registry.ts'
import { isPaid } from '../../parts/provider/choose.ts'
import type { BackendContext } from '../../parts/sandbox/backend.ts'
import { checkScorers } from '../../parts/scorer/checks.ts'
import { loadScorers } from '../../parts/scorer/registry.ts'
import { findTasks } from '../../parts/task/find.ts'
import { loadTask, noTask } from '../../parts/task/load.ts'
import { withArmFiles } from '../../parts/task/repository.ts'
import type { Task } from '../../parts/task/task.ts'
import { isServer } from '../../store/location.ts'
import type { Database } from '../../store/tables.ts'
import { scoreContext } from '../attempt/score-context.ts'
import type { RunResources } from '../run-resources.ts'
import type { Settings } from '../settings.ts'
import { readArmFiles, removedPaths, requireRemovable } from './arm-files.ts'
import { type ArmSettings, parseArm } from './arm-schema.ts'
import { briefFor } from './briefing.ts'
import { requireCapabilities } from './capabilities.ts'
import { Environments } from './environments.ts'
import { scoreFingerprint } from './fingerprint.ts'
import type { Cell, PreparedArm } from './prepared.ts'
import { type PromptSource, PromptSources } from './prompt-sources.ts'

const METERED: MeteredLimit[] = ['tokens', 'iterations', 'costUsd']

/** Makes every check that costs no money. Within a run, each thing is read and checked once. */
export class Preparer {
  readonly #settings: Settings
  readonly #context: BackendContext
  readonly #db: () => Promise<Database>
  readonly #sources: PromptSources
  readonly #environments: Environments
  readonly #memo = new Memo()

  /** `machine` says which sandboxes there are, where the project is only a copy of another's files. */
  constructor(settings: Settings, resources: RunResources, machine = settings) {
    const context = resources.context(settings)
    this.#db = () => resources.db(settings.location)
    this.#settings = settings
    this.#context = context
    this.#sources = new PromptSources(settings)
    this.#environments = new Environments(context, settings, resources.backends(machine))
  }

  /** Rejects with the first problem, and looks for the quick kinds in all arms first. */
  async prepare(arms: DeclaredArm[]): Promise<PreparedArm[]> {
    const read = []
    for (const arm of arms) {
      read.push({ arm, ...(await explained(`${arm.file}: `, () => this.#read(arm))) })
    }
    const prepared: PreparedArm[] = []
    for (const { arm, parts, scorers: ownScorers, ...own } of read) {
      const { settings, agent, harness, judges } = own
      const subject = `Arm "${arm.name}"`
      const cells: Cell[] = []
      for (const { checks, ...part } of parts) {
        const { task, armFiles: files } = part
        const timeMs =
          Object(Object(arm.options).limits).timeMs ?? task.timeMs ?? settings.limits.timeMs
        const limits = { ...settings.limits, timeMs }
        const environment = await this.#environments.for(
          task,
          { agent, settings: { ...settings, limits }, subject },
          this.#db,
        )
        const questions = await explained(`${subject}: `, () =>
          judges.flatMap((judge) =>
            judge.questionsOn({
              name: task.name,
              spec: this.#sources.commonSpec(task),
              expectations: task.expectations ?? [],
              starter: environment.setupLayer.task.starter,
            }),
          ),
        )
        const scorers = new Map(
          [...checkScorers(checks, harness), ...ownScorers, ...questions].map((one) => [
            scoreFingerprint(one, environment.grading?.fingerprint),
            one,
          ]),
        )
        const workspace = await withArmFiles(
          task,
          environment.setupLayer.task.starter,
          { files, without: removedPaths(settings.files) },
          this.#context,
        )
        const cell = { ...environment, ...part, workspace, limits, scorers }
        await explained(`${subject}: `, () => this.#rehearse(own, cell))
        cells.push(cell)
      }
      const timeMs = Math.min(...cells.map(({ limits }) => limits.timeMs))
      prepared.push({
        ...own,
        name: arm.name,
        settings: { ...settings, limits: { ...settings.limits, timeMs } },
        redactor: new Redactor([
          ...(agent.secrets ?? []),
          ...judges.flatMap(({ secrets }) => secrets),
          ...cells.flatMap(({ task }) => task.secrets ?? []),
        ]),
        cells,
      })
    }
    return prepared
  }

  /** A harness or a scorer that can't work must show before any trial is paid for. */
  async #rehearse(arm: Pick<PreparedArm, 'harness' | 'settings'>, cell: Cell): Promise<void> {
    const { task, scorers, spec, workspace, gradingSandboxes } = cell
    const { prompt } = arm.settings
    if (arm.harness) {
      await briefFor(arm, cell, {
        prompt: typeof prompt === 'string' ? prompt : (spec ?? ''),
        number: 1,
      })
    }
    for (const [fingerprint, { rehearse }] of scorers) {
      if (!rehearse) continue
      const solved = task.container ? workspace : overlay(workspace, task.solution)
      await this.#memo.once(['scorer', task.folder, gradingSandboxes.identity, fingerprint], () =>
        rehearse(scoreContext(cell, { workspace: solved, snapshot: null }, this.#context.signal)),
      )
    }
  }

  /** An arm comes by up to three times: with all files, with its own, and to be planned. */
  #read(arm: DeclaredArm) {
    const settings = parseArm(arm)
    return this.#memo.once(['arm', settings], () => this.#resolve(settings, `Arm "${arm.name}"`))
  }

  async #resolve(settings: ArmSettings, subject: string) {
    const { root, env } = this.#context
    const tasks: Task[] = settings.task ? [] : [noTask(root)]
    await explained(`${subject}: `, async () => {
      for (const folder of settings.task ? findTasks(root, [settings.task].flat()) : []) {
        tasks.push(await this.#memo.once(['task', folder], () => loadTask(folder, this.#context)))
      }
    })
    requireCapabilities(settings, tasks, subject)
    const agent = await explained(`${subject} uses ${agentTitle(settings.agent)}, but `, () =>
      this.#memo.once(['agent', settings.agent], () =>
        agentDescriptor(settings.agent).load(settings.agent, root, env),
      ),
    )
    for (const limit of METERED) {
      const reason = settings.limits[limit] !== undefined && agent.cannotMeter(limit)
      if (reason) throw new SetupError(`${subject} sets limits.${limit}, but ${reason}`)
    }
    // A scripted model costs nothing, whether or not it has a price.
    const unpriced = !agent.scripted && agent.cannotMeter('costUsd')
    if (unpriced && this.#settings.budgetUsd !== undefined) {
      throw new SetupError(`${subject} can't be held to budgetUsd: ${unpriced}`)
    }
    const parts = await explained(`${subject}: `, async () => {
      this.#refuseLeaks(agent.needs?.mounts ?? [], tasks)
      const files = await readArmFiles(settings.files, root, env)
      requireRemovable(removedPaths(settings.files), tasks)
      const parts = []
      for (const task of tasks) {
        const source = await this.#sources.for(task, settings)
        this.#refuseUnpriced(source)
        const checks = { ...task.checks, ...settings.checks }
        const agentFiles = agent.filesFor?.(task, files) ?? {}
        parts.push({ task, ...source, armFiles: files, checks, agentFiles })
      }
      return parts
    })
    const { harness: setting } = settings
    const harness =
      setting &&
      (await explained(`${subject}: `, async () => {
        const { prepareHarness } = await import('../../parts/harness/prepare.ts')
        return this.#memo.once(['harness', setting], () => prepareHarness(setting, root))
      }))
    const { scorers, judges } = await explained(`${subject}: `, () =>
      this.#memo.once(['scorers', settings.scorers], () =>
        loadScorers(settings.scorers, root, env),
      ),
    )
    for (const { unpriced } of this.#settings.budgetUsd === undefined ? [] : judges) {
      if (unpriced)
        throw new SetupError(`${subject}: its judge can't be held to budgetUsd: ${unpriced}`)
    }
    return { settings, agent, harness, scorers, judges, parts }
  }

  #refuseUnpriced({ recipe }: PromptSource): void {
    const { model, settings = {} } = recipe?.rewriter ?? {}
    if (!model || !isPaid(settings) || this.#settings.budgetUsd === undefined) return
    const reason = cannotPrice('costUsd', model, 'restyle')
    if (reason) throw new SetupError(`its rewriter can't be held to budgetUsd: ${reason}`)
  }

  #refuseLeaks(mounts: string[], tasks: Task[]): void {
    const { location } = this.#settings
    const graded = tasks.flatMap(({ folder, secretParts }) =>
      secretParts.map((part) => join(realpathSync(folder), part)),
    )
    for (const mount of mounts) {
      const real = realpathSync(mount)
      const shown = graded.find((path) => isWithin(path, real) || isWithin(real, path))
      const store = !isServer(location) && isWithin(dirname(location), real) && 'the store'
      if (!shown && !store) continue
      throw new SetupError(
        `mounting ${mount} would show the agent ${shown ?? store}. Mount only what the program needs.`,
      )
    }
  }
}
