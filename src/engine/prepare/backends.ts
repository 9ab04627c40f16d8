import { SetupError } from '../../base/errors.ts'
import type { SandboxName } from '../../data/arm.ts'
import type { Backend, BackendContext } from '../../parts/sandbox/backend.ts'
import { findRuntimes, type Runtimes } from '../../parts/sandbox/runtimes.ts'
import type { Settings } from '../settings.ts'

const WITHOUT_ISOLATION = 'To run with no isolation at all instead, set TRIALS_SANDBOX=host.'

type Kind = Exclude<SandboxName, 'auto'>
export type BackendSettings = Pick<Settings, 'docker' | 'nemoclaw'>

/** The kinds of sandbox on this machine. Each is started once, when it is first asked for. */
export class Backends {
  readonly #context: BackendContext
  readonly #settings: BackendSettings
  readonly #started = new Map<Kind, Promise<Backend>>()
  #runtimes: Promise<Runtimes> | undefined

  constructor(context: BackendContext, settings: BackendSettings) {
    this.#context = context
    this.#settings = settings
  }

  /** Where an agent of this kind runs. */
  async forAgent(name: SandboxName, agent: string): Promise<Backend> {
    if (name !== 'auto') return this.get(name)
    if (agent === 'openclaw') {
      const { findNemoclaw } = await import('../../parts/sandbox/nemoclaw/program.ts')
      if (findNemoclaw(this.#context, this.#settings.nemoclaw)) return this.get('nemoclaw')
    }
    return this.#firstThatStarts('No sandbox can start.', WITHOUT_ISOLATION)
  }

  /** Where the work of an agent on `backend` is set up and graded. */
  forGrader(backend: Backend): Promise<Backend> {
    if (backend.name !== 'nemoclaw') return Promise.resolve(backend)
    const problem = 'Trials in NemoClaw are graded in local or docker, and neither can start.'
    return this.#firstThatStarts(problem)
  }

  get(kind: Kind): Promise<Backend> {
    const backend = this.#started.get(kind) ?? this.#start(kind)
    this.#started.set(kind, backend)
    return backend
  }

  runtimes(): Promise<Runtimes> {
    this.#runtimes ??= findRuntimes(this.#context.root, this.#context.env)
    return this.#runtimes
  }

  /** Lets go of all that holds a resource or can go out of date. The rest serves the next run. */
  async close(): Promise<void> {
    const closing = [...this.#started].map(async ([kind, started]) => {
      const lasting = (kind === 'local' || kind === 'host') && (await started.catch(() => false))
      if (lasting) return
      this.#started.delete(kind)
      await (await started).close?.()
    })
    await Promise.allSettled(closing)
  }

  async #firstThatStarts(problem: string, ...more: string[]): Promise<Backend> {
    const lines = [problem]
    for (const kind of ['local', 'docker'] as const) {
      try {
        return await this.get(kind)
      } catch (error) {
        if (!(error instanceof SetupError)) throw error
        lines.push(error.message)
      }
    }
    throw new SetupError([...lines, ...more].join('\n'))
  }

  async #start(kind: Kind): Promise<Backend> {
    const context = this.#context
    if (kind === 'docker') {
      const { startDocker } = await import('../../parts/sandbox/docker/docker.ts')
      return startDocker(context, this.#settings.docker)
    }
    if (kind === 'nemoclaw') {
      const { startNemoclaw } = await import('../../parts/sandbox/nemoclaw/nemoclaw.ts')
      return startNemoclaw(context, this.#settings.nemoclaw)
    }
    const { startOnThisMachine } = await import('../../parts/sandbox/machine.ts')
    return startOnThisMachine(kind, context, await this.runtimes())
  }
}
