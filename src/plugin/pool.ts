import { createBirpc } from 'birpc'
import { ForksPoolWorker, type PoolOptions } from 'vitest/node'
import { ENVELOPE, type EngineCalls, isOurs, POOL_VARIABLE } from '../protocol.ts'

/** The engine, as one worker sees it. */
export interface Connection {
  calls: EngineCalls
  /** The worker is gone, so nobody waits for the trial in flight. */
  close(): void
}

export const POOL_NAME = 'trials'

/** A forked worker that only declares arms and evaluates gates. Trials run on this side. */
export class TrialsPoolWorker extends ForksPoolWorker {
  override readonly name = POOL_NAME
  readonly #connect: (() => Promise<Connection>) | undefined

  constructor(options: PoolOptions, connect: () => Promise<Connection>) {
    super({ ...options, env: { ...options.env, [POOL_VARIABLE]: options.method } })
    this.#connect = options.method === 'run' ? connect : undefined
  }

  override async start(): Promise<void> {
    const connection = await this.#connect?.()
    await super.start()
    if (!connection) return
    let alive = true
    // Vitest doesn't call stop() on a worker that crashed.
    this.on('exit', () => {
      alive = false
      connection.close()
    })
    createBirpc(connection.calls, {
      post: (message) => alive && this.send({ [ENVELOPE]: message } as never),
      on: (listener) =>
        this.on('message', (message: unknown) => isOurs(message) && listener(message[ENVELOPE])),
      timeout: -1,
      // A reply to a worker that is being stopped has nowhere to go.
      onGeneralError: () => true,
    })
  }
}
