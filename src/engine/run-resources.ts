import { setMaxListeners } from 'node:events'
import pLimit from 'p-limit'
import type { Progress } from '../data/progress.ts'
import { Throttle } from '../parts/provider/throttle.ts'
import { sandboxesThat } from '../parts/sandbox/registry.ts'
import { openClaimed } from '../store/open.ts'
import type { Database, Store } from '../store/tables.ts'
import { Backends } from './prepare/backends.ts'
import type { Settings } from './settings.ts'

/** What tells whether a later run still wants a trial. */
export interface RunningTrial {
  file: string
  experiment: string
  arm: string
  number: number
  prompt: string
  fingerprint: string
  /** The fingerprint as far as it is known without a prompt function. */
  outline: string
}

/**
 * The stores and sandboxes that runs share. In watch mode, the next run starts while the last
 * one's trial goes on, so that an edit costs only the trials that it makes stale.
 */
export class RunResources {
  readonly onProgress: (progress: Progress) => void
  readonly runningTrials = new Set<RunningTrial & { cancelled: boolean; cancel(): void }>()
  /** Checks build images and run setups, which two runs must not do at once. */
  readonly inTurn = pLimit(1)
  readonly #throttles = new Map<string, Throttle>()
  readonly #cancel = new AbortController()
  readonly #stores = new Map<string, Promise<Store>>()
  readonly #backends = new Map<Settings, Backends>()
  #users = 0
  #closing: Promise<unknown> = Promise.resolve()

  constructor(onProgress: RunResources['onProgress']) {
    this.onProgress = onProgress
    setMaxListeners(0, this.signal)
  }

  /** Once this signal aborts, no run can use these resources. */
  get signal(): AbortSignal {
    return this.#cancel.signal
  }

  cancel(): void {
    this.#cancel.abort(new Error('The run was cancelled.'))
  }

  /** Gives the function to leave by. The last to leave frees the stores for other processes. */
  enter(): () => Promise<void> {
    this.#users++
    return async () => {
      if (--this.#users > 0) return
      const stores = [...this.#stores.values()].map(async (store) => (await store).close())
      this.#stores.clear()
      const backends = [...this.#backends.values()].map((one) => one.close())
      this.#closing = Promise.allSettled([...stores, ...backends])
      await this.#closing
    }
  }

  store(location: string): Promise<Store> {
    const store = this.#stores.get(location) ?? this.#closing.then(() => openClaimed(location))
    this.#stores.set(location, store)
    return store
  }

  async db(location: string): Promise<Database> {
    return (await this.store(location)).db
  }

  context({ root, env }: Settings) {
    const onWork = (doing: string) => this.onProgress({ type: 'preparing', doing })
    return { root, env, signal: this.signal, onWork }
  }

  backends(settings: Settings): Backends {
    const backends = this.#backends.get(settings) ?? new Backends(this.context(settings), settings)
    this.#backends.set(settings, backends)
    return backends
  }

  /** Does ahead of time what the checks of a run on this machine will need. It changes nothing. */
  async warmUp(settings: Settings): Promise<void> {
    const { sandbox, queue } = settings
    const [kind] = sandbox === 'auto' ? sandboxesThat('automatic') : [sandbox]
    // Any other kind may take long to start, or leave something behind.
    const harmless = sandboxesThat('usesHostPrograms').find((one) => one === kind)
    if (harmless && !queue) await this.backends(settings).get(harmless)
  }

  /** The same for all trials that share a provider's rate limit. */
  throttle(provider: string): Throttle {
    const throttle = this.#throttles.get(provider) ?? new Throttle()
    this.#throttles.set(provider, throttle)
    return throttle
  }

  /** `own` cancels this trial alone. */
  async trackTrial<T>(
    plan: RunningTrial,
    own: AbortController,
    work: () => Promise<T>,
  ): Promise<T> {
    const cancel = () => own.abort(this.signal.reason)
    const running = {
      ...plan,
      cancel,
      get cancelled() {
        return own.signal.aborted
      },
    }
    this.runningTrials.add(running)
    this.signal.addEventListener('abort', cancel)
    try {
      if (this.signal.aborted) cancel()
      return await work()
    } finally {
      this.signal.removeEventListener('abort', cancel)
      this.runningTrials.delete(running)
    }
  }
}
