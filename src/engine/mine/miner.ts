// Makes a task of one change, or says why it can't be one.

import { join } from 'node:path'
import { SetupError } from '../../base/errors.ts'
import { writeTree } from '../../base/files/disk.ts'
import { treeOf } from '../../base/files/tree.ts'
import { listNames } from '../../base/words.ts'
import type { MinedTask, SkippedCommit } from '../../data/mined.ts'
import { SKIP_REASONS } from '../../data/mined.ts'
import { inScratchFolder, removeFolder } from '../../parts/sandbox/scratch.ts'
import { loadNative } from '../../parts/task/native.ts'
import type { Task } from '../../parts/task/task.ts'
import { slugOf, taskFileText, writeTaskFolder } from '../../parts/task/write.ts'
import { DependencyHistory } from './dependencies.ts'
import type { HistoryStep } from './history.ts'
import { messagesOf } from './history.ts'
import type { ProofContext } from './proof.ts'
import { prove } from './proof.ts'
import type { MinedRepository } from './source.ts'
import type { SpecWriter } from './spec.ts'
import { specSourceOf, writeSpec } from './spec.ts'

const FIXED_SHOWN = 3
/** After this many setups of its own that were no better, a repository gets only shared ones. */
const FRUITLESS_SETUPS = 2

export interface MinerOptions {
  /** An absolute path. */
  output: string
  /** The user's own setup line. */
  setup: string | undefined
  writer: SpecWriter | undefined
}

export class Miner {
  readonly #repository: MinedRepository
  readonly #options: MinerOptions
  readonly #context: ProofContext
  readonly #dependencies: DependencyHistory
  #fruitless = 0

  constructor(
    repository: MinedRepository,
    options: MinerOptions,
    context: Omit<ProofContext, 'flaky'>,
  ) {
    this.#repository = repository
    this.#options = options
    this.#context = { ...context, flaky: new Set() }
    this.#dependencies = new DependencyHistory(repository.git)
  }

  /** The folder is an absolute path. */
  async mine(step: HistoryStep): Promise<MinedTask | SkippedCommit> {
    const { git, written } = this.#repository
    const { output, writer } = this.#options
    const { commit, base = '' } = step
    let setupAt = await this.#dependencies.originOf(base)
    const task = await this.#load(commit, setupAt)
    if (typeof task === 'string') return { commit, reason: SKIP_REASONS.unreadable, detail: task }
    const source = specSourceOf(task, await messagesOf(git, step))
    // A message is free to check, and a model is asked only about a task that is sound.
    const own = writer ? undefined : await writeSpec(source, undefined)
    if (own?.quote) return { commit, reason: SKIP_REASONS.quotesFix, detail: own.quote }

    const title = source.description.split('\n')[0] ?? ''
    this.#context.onWork(`proving ${commit.slice(0, 8)} ${title}`)
    let proof = await prove(task, this.#context)
    if (
      'reason' in proof &&
      proof.doubtsSetup &&
      task.setup &&
      setupAt !== base &&
      this.#fruitless < FRUITLESS_SETUPS
    ) {
      setupAt = base
      const alone = await this.#load(commit, setupAt)
      if (typeof alone !== 'string') proof = await prove(alone, this.#context)
      this.#fruitless += 'reason' in proof ? 1 : -1
    }
    if ('reason' in proof) return { commit, reason: proof.reason, detail: proof.detail }

    const { quote, text, flags } = own ?? (await writeSpec(source, writer))
    if (text === undefined) return { commit, reason: SKIP_REASONS.quotesFix, detail: quote }
    const settings = {
      ...this.#settings(written, commit, task.setup && setupAt),
      ...(proof.flaky.length > 0 && { grader: { ignore: proof.flaky } }),
    }
    const comments = [
      `Fails before the commit, and passes after: ${listNames(proof.fixed, FIXED_SHOWN)}`,
      ...flags.map((flag) => `To look at: ${flag}`),
    ]
    const folder = join(output, [slugOf(title), commit.slice(0, 8)].filter(Boolean).join('-'))
    writeTaskFolder(folder, { 'spec.md': text, 'task.yaml': taskFileText(settings, comments) })
    return { folder, commit, kept: false, flags }
  }

  #settings(git: string, commit: string, setupAt: string | undefined) {
    return { fix: { git, commit, setupAt }, setup: this.#options.setup }
  }

  /** Loads it as a run will. Gives the fault where that fails. */
  #load(commit: string, setupAt: string): Promise<Task | string> {
    const name = `${commit.slice(0, 8)} with the dependencies of ${setupAt.slice(0, 8)}`
    const text = taskFileText(this.#settings(this.#repository.place, commit, setupAt), [])
    return inScratchFolder(async (folder) => {
      writeTree(folder, treeOf({ 'task.yaml': text }))
      const task = await loadNative(folder, name, this.#context).catch((error) => {
        if (!(error instanceof SetupError)) throw error
        return error.message.replace(/^[^:]*: /, '')
      })
      await removeFolder(folder)
      return task
    })
  }
}
