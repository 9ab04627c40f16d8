import { join, resolve } from 'node:path'
import type { MeteredLimit, PreparedAgent } from '../agent/agent.ts'
import { nameOf, prepareAgent } from '../agent/prepare.ts'
import type { DeclaredArm, SandboxName } from '../arm/options.ts'
import { type ArmSettings, parseArm } from '../arm/schema.ts'
import { explained, SetupError } from '../errors.ts'
import { overlay, type Tree, treeOf } from '../files/tree.ts'
import { hashData } from '../hash.ts'
import { readText } from '../input/text.ts'
import { startHost } from '../sandbox/host.ts'
import { startLocal } from '../sandbox/local/local.ts'
import { findRuntimes } from '../sandbox/runtimes.ts'
import type { SandboxProvider } from '../sandbox/sandbox.ts'
import type { Database } from '../store/tables.ts'
import { findTasks } from '../task/find.ts'
import { loadTask, type Task } from '../task/task.ts'
import { type GradingContext, type PreparedGrading, prepareGrading } from './grading.ts'
import type { Settings } from './settings.ts'

const METERED: MeteredLimit[] = ['tokens', 'iterations', 'costUsd']

/** One arm on one task. */
export interface Cell {
  task: Task
  /** Null where the arm has a prompt of its own and the task has no spec. */
  spec: string | null
  /** What the agent starts with. */
  workspace: Tree
  grading: PreparedGrading | null
}

export interface PreparedArm {
  name: string
  settings: ArmSettings
  agent: PreparedAgent
  sandboxes: SandboxProvider
  cells: Cell[]
}

export interface PreparerOptions extends Omit<GradingContext, 'db'> {
  settings: Settings
  /** Opens the store, which waits until the quick checks have passed. */
  db(): Promise<Database>
}

/** Makes every check that costs no money. Within a run, each thing is read and checked once. */
export class Preparer {
  readonly #options: PreparerOptions
  readonly #done = new Map<string, unknown>()

  constructor(options: PreparerOptions) {
    this.#options = options
  }

  /** Rejects with the first problem, and looks for the quick kinds in all arms first. */
  async prepare(arms: DeclaredArm[]): Promise<PreparedArm[]> {
    const read = []
    for (const arm of arms) {
      read.push({ arm, ...(await explained(`${arm.file}: `, () => this.#read(arm))) })
    }
    const prepared: PreparedArm[] = []
    for (const { arm, settings, agent, cells: ungraded } of read) {
      const sandboxes = await this.#sandboxes(settings.sandbox ?? this.#options.settings.sandbox)
      const cells: Cell[] = []
      for (const cell of ungraded) {
        cells.push({ ...cell, grading: await this.#grading(cell.task, sandboxes) })
      }
      prepared.push({ name: arm.name, settings, agent, sandboxes, cells })
    }
    return prepared
  }

  /** An arm comes by up to three times: with all files, with its own, and to be planned. */
  #read(arm: DeclaredArm) {
    const settings = parseArm(arm)
    return this.#once(['arm', settings], () => this.#resolve(settings, `Arm "${arm.name}"`))
  }

  async #resolve(settings: ArmSettings, subject: string) {
    const { root, env } = this.#options.settings
    const tasks = await explained(`${subject}: `, () =>
      findTasks(root, [settings.task].flat()).map((folder) =>
        this.#once(['task', folder], () => loadTask(root, folder)),
      ),
    )
    const agent = await explained(`${subject} uses ${nameOf(settings.agent)}, but `, () =>
      this.#once(['agent', settings.agent], () => prepareAgent(settings.agent, root, env)),
    )
    for (const limit of METERED) {
      const reason = settings.limits[limit] !== undefined && agent.cannotMeter(limit)
      if (reason) throw new SetupError(`${subject} sets limits.${limit}, but ${reason}`)
    }
    const cells = await explained(`${subject}: `, () =>
      tasks.map((task) => ({
        task,
        spec: this.#spec(task, settings),
        workspace: overlay(
          overlay(task.starter, treeOf(settings.files)),
          agent.filesFor?.(task) ?? new Map(),
        ),
      })),
    )
    return { settings, agent, cells }
  }

  #spec(task: Task, { spec, prompt }: ArmSettings): string | null {
    const path = resolve(task.folder, spec)
    const shown = join(task.name, spec)
    try {
      const text = this.#once(['spec', path], () => readText(path, shown))
      if (text.trim()) return text
      throw new SetupError(`${shown} is empty. Write in it what the agent is to do.`)
    } catch (error) {
      if (typeof prompt === 'string' && spec === 'spec.md') return null
      throw error
    }
  }

  #sandboxes(name: SandboxName): Promise<SandboxProvider> {
    const { root, env } = this.#options.settings
    const searchPath = env.PATH ?? ''
    return this.#once(['sandbox', name === 'host'], async () => {
      const runtimes = await this.#once(['runtimes'], () => findRuntimes(root, env))
      if (name === 'host') return startHost(runtimes, searchPath)
      return startLocal({ root, runtimes, searchPath })
    })
  }

  async #grading(task: Task, sandboxes: SandboxProvider): Promise<PreparedGrading | null> {
    const { grading } = task
    if (!grading) return null
    const { db, ...context } = this.#options
    return this.#once(['grading', task.folder, sandboxes.name], async () =>
      prepareGrading(task, grading, sandboxes, { ...context, db: await db() }),
    )
  }

  #once<T>(key: unknown[], compute: () => T): T {
    const id = hashData(key)
    if (!this.#done.has(id)) this.#done.set(id, compute())
    return this.#done.get(id) as T
  }
}
