import { tmpdir } from 'node:os'
import { freeMebibytes } from '../../base/files/room.ts'
import { runProgram } from '../../base/program.ts'
import { SandboxError } from '../../parts/sandbox/sandbox.ts'

const EVERY_MS = 200
const FULL_MEBIBYTES = 1

/** Notices whether the disk under a sandbox fills up while its agent works, and who filled it. */
export class DiskWatch {
  readonly #folder: string | undefined
  readonly #freeAtStart: number
  readonly #timer = setInterval(() => this.filled, EVERY_MS).unref()
  #filled = false

  /** `folder` holds the sandbox's files. Without one there is nothing to watch. */
  constructor(folder: string | undefined) {
    this.#folder = folder
    this.#freeAtStart = this.#free()
  }

  /** The disk has been full at some time. */
  get filled(): boolean {
    this.#filled ||= this.#free() < FULL_MEBIBYTES
    return this.#filled
  }

  stop(): void {
    clearInterval(this.#timer)
  }

  /**
   * Rejects where the room went to something else than the sandbox. Call it once the agent's
   * processes have ended, so that none can still hold a file that has no name.
   */
  async requireOwnDoing(): Promise<void> {
    const folder = this.#folder as string
    const lost = this.#freeAtStart - this.#free()
    if (lost < this.#freeAtStart / 2) return
    const { stdout } = await runProgram('du', ['-sk', folder], { env: process.env, reject: false })
    if (Number.parseInt(stdout, 10) / 1024 >= lost / 2) return
    throw new SandboxError(
      `Something else filled the disk of ${tmpdir()}, which holds the sandboxes, during the trial. Free some space.`,
    )
  }

  #free(): number {
    return this.#folder ? freeMebibytes(tmpdir()) : Infinity
  }
}
