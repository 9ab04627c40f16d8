import {
  createReadStream,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { DEFAULT_FOLDER, makeStoreFolder } from '../../base/files/state-folder.ts'
import { unpackTree } from '../../base/files/tar.ts'
import type { Tree } from '../../base/files/tree.ts'
import { TreeError } from '../../base/files/tree.ts'
import { isGone } from '../../parts/sandbox/child.ts'
import type { Rescuer } from '../../parts/sandbox/rescuer.ts'
import { startRescuer } from '../../parts/sandbox/rescuer.ts'
import type { RescuePlan, Sandbox } from '../../parts/sandbox/sandbox.ts'
import { trialUuid } from '../../store/work.ts'
import type { Cell } from '../prepare/prepared.ts'
import type { Attempt } from './attempt.ts'
import type { WorkSource } from './collect-step.ts'
import type { AgentEnd } from './supervise.ts'

// Keeps an agent's work from the moment that it ends until the store has it. The ending goes to a
// file at once. If this process dies, a rescuer puts the workspace beside it for the next attempt.

const POLL_MS = 100
const PATIENCE_MS = 300_000

interface Note {
  attemptId: number
  end: AgentEnd
  gives: RescuePlan['gives']
  /** The rescuer's process, which may still be writing when the next run starts. */
  pid: number | undefined
}

/** The work of an attempt that was killed after its agent had ended. */
export interface Rescued extends Pick<Note, 'attemptId' | 'end'> {
  source: WorkSource
}

export const unsavedFolder = (root: string) => join(root, DEFAULT_FOLDER, 'unsaved')

export class Rescue {
  readonly #attempt: Attempt
  readonly #folder: string
  #rescuer: Rescuer | undefined
  #gives: Note['gives'] = 'archive'

  private constructor(attempt: Attempt, folder: string) {
    this.#attempt = attempt
    this.#folder = folder
  }

  static async of(attempt: Attempt): Promise<Rescue> {
    const uuid = await trialUuid(attempt.db, attempt.trial.id)
    return new Rescue(attempt, join(unsavedFolder(attempt.context.root), uuid))
  }

  /** It does not wait for anything, since a kill may come at any moment. */
  keep(sandbox: Sandbox, end: AgentEnd): void {
    if (!sandbox.rescuePlan) return
    try {
      if (!this.#rescuer) {
        makeStoreFolder(join(this.#attempt.context.root, DEFAULT_FOLDER))
        mkdirSync(this.#folder, { recursive: true, mode: 0o700 })
        const plan = sandbox.rescuePlan()
        this.#gives = plan.gives
        this.#rescuer = startRescuer(plan, this.#folder)
      }
      const { pid } = this.#rescuer
      const note: Note = { attemptId: this.#attempt.id, end, gives: this.#gives, pid }
      writeFileSync(this.#at('next'), JSON.stringify(note))
      renameSync(this.#at('next'), this.#at('note'))
    } catch {
      // A full or read-only folder must not cost a trial that nothing kills.
    }
  }

  /** For work that is stored, or that must not count. */
  drop(): void {
    void this.#rescuer?.end(false)
    this.#rescuer = undefined
    rmSync(this.#folder, { recursive: true, force: true })
  }

  /** Saves the work unless it was dropped, as when the store has failed. Call it before the sandbox closes. */
  async finish(): Promise<void> {
    await this.#rescuer?.end(true)
  }

  /** What an earlier attempt left, if it is whole. */
  async find(): Promise<Rescued | undefined> {
    if (!existsSync(this.#folder)) return undefined
    const rescued = await this.#read().catch(() => undefined)
    if (!rescued && !this.#attempt.signal.aborted) this.drop()
    return rescued
  }

  async #read(): Promise<Rescued> {
    const { signal, trial } = this.#attempt
    const { gives, pid, ...note }: Note = JSON.parse(readFileSync(this.#at('note'), 'utf8'))
    const work = this.#at('work')
    const isWriting = () => pid && !isGone(pid) && existsSync(this.#folder) && !existsSync(work)
    for (let ms = 0; ms < PATIENCE_MS && isWriting(); ms += POLL_MS) {
      await setTimeout(POLL_MS, undefined, { signal })
    }
    if (gives === 'snapshot') {
      const snapshot = readFileSync(work, 'utf8')
      return {
        ...note,
        source: {
          snapshot: async () => snapshot,
          copyOut: () => filesOfSnapshot(trial.cell, snapshot),
        },
      }
    }
    const strip = Number(gives === 'archive of its folder')
    const tree = unpackTree(createReadStream(work), trial.cell.setupLayer.intake(), { strip })
    // A workspace that is too large is the agent's doing, and a broken archive is not.
    await tree.catch((error) => (error instanceof TreeError ? undefined : Promise.reject(error)))
    return { ...note, source: { copyOut: () => tree } }
  }

  #at(name: string): string {
    return join(this.#folder, name)
  }
}

async function filesOfSnapshot({ sandboxes }: Cell, snapshot: string): Promise<Tree> {
  const sandbox = await sandboxes.create({ workspace: new Map(), snapshot })
  return sandbox.copyOut().finally(() => sandbox.close())
}
