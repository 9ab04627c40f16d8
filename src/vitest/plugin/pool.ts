import type { ChildProcess } from 'node:child_process'
import { createBirpc } from 'birpc'
import { ForksPoolWorker, type PoolOptions } from 'vitest/node'
import { ENVELOPE, type EngineCalls, isOurs, POOL_VARIABLE } from '../protocol.ts'

/** The engine, as one worker sees it. */
export interface WorkerLink {
  calls: EngineCalls
  /** The worker is gone, so nobody waits for the trial in flight. */
  close(): void
}

export const POOL_NAME = 'trials'

/** A forked worker that only declares arms and evaluates gates. Trials run on this side. */
export class TrialsPoolWorker extends ForksPoolWorker {
  override readonly name = POOL_NAME
  readonly #connect: (() => WorkerLink) | undefined

  constructor(options: PoolOptions, connect: () => WorkerLink) {
    super({ ...options, env: { ...options.env, [POOL_VARIABLE]: options.method } })
    this.#connect = options.method === 'run' ? connect : undefined
  }

  override async start(): Promise<void> {
    const link = this.#connect?.()
    await super.start()
    if (!link) return
    // Vitest doesn't call stop() on a worker that crashed.
    this.on('exit', link.close)
    let child: ChildProcess | undefined
    createBirpc(link.calls, {
      // Without a callback, a reply to a worker that is being stopped would crash Vitest.
      post: (message) => child?.send({ [ENVELOPE]: message }, () => {}),
      on: (listener) =>
        this.on('message', function (this: ChildProcess, message: unknown) {
          child = this
          if (isOurs(message)) listener(message[ENVELOPE])
        }),
      timeout: -1,
    })
  }
}
