import { explained, SetupError } from '../../base/errors.ts'
import { hashData } from '../../base/hash.ts'
import type { Backend, BackendContext } from '../../parts/sandbox/backend.ts'
import type {
  SandboxCapabilities,
  SandboxDescriptor,
  StartContext,
} from '../../parts/sandbox/descriptor.ts'
import type { SandboxName } from '../../parts/sandbox/registry.ts'
import { sandboxDescriptor, sandboxesThat } from '../../parts/sandbox/registry.ts'
import type { Runtimes } from '../../parts/sandbox/runtimes.ts'
import { findRuntimes } from '../../parts/sandbox/runtimes.ts'
import type { SandboxModuleSetting } from '../../parts/sandbox/schema.ts'
import type { Settings } from '../settings.ts'

const WITHOUT_ISOLATION = 'To run with no isolation at all instead, set TRIALS_SANDBOX=host.'

/** A backend that has been seen to work, with what the engine may ask of it. */
export interface StartedBackend extends Backend {
  /** Tells it from other backends, some of which may have its name. */
  id: string
  capabilities: SandboxCapabilities
}

/** The kinds of sandbox on this machine. Each is started once, when it is first asked for. */
export class Backends {
  readonly #context: StartContext
  readonly #options: Record<string, unknown>
  readonly #started = new Map<string, Promise<StartedBackend>>()
  #runtimes: Promise<Runtimes> | undefined

  constructor(context: BackendContext, { sandboxOptions }: Pick<Settings, 'sandboxOptions'>) {
    this.#context = { ...context, runtimes: () => this.runtimes() }
    this.#options = sandboxOptions
  }

  /** Where an agent runs. `preferred` is the kind that `auto` picks for it, if that is installed. */
  async forAgent(name: SandboxName, preferred = ''): Promise<StartedBackend> {
    if (name !== 'auto') return this.get(name)
    const { isInstalled } = sandboxDescriptor(preferred) ?? {}
    if (await isInstalled?.(this.#context, this.#options[preferred])) return this.get(preferred)
    return this.#firstThatStarts('No sandbox can start.', WITHOUT_ISOLATION)
  }

  /** Where the work of an agent on `backend` is set up and graded. */
  async forGrader(backend: StartedBackend): Promise<StartedBackend> {
    if (backend.capabilities.grades) return backend
    const others = sandboxesThat('automatic').join(' or ')
    return this.#firstThatStarts(
      `Trials in ${backend.name} are graded in ${others}, and neither can start.`,
    )
  }

  get(kind: string): Promise<StartedBackend> {
    const backend = this.#started.get(kind) ?? this.#start(kind)
    this.#started.set(kind, backend)
    return backend
  }

  /** What `doctor` says of a kind. */
  diagnose({ kind, diagnose }: SandboxDescriptor): Promise<string> {
    return diagnose(this.#context, this.#options[kind])
  }

  runtimes(): Promise<Runtimes> {
    this.#runtimes ??= findRuntimes(this.#context.root, this.#context.env)
    return this.#runtimes
  }

  /** Lets go of all that holds a resource or can go out of date. The rest serves the next run. */
  async close(): Promise<void> {
    const closing = [...this.#started].map(async ([kind, started]) => {
      const { usesHostPrograms } = sandboxDescriptor(kind)?.capabilities ?? {}
      if (usesHostPrograms && (await started.catch(() => false))) return
      this.#started.delete(kind)
      await (await started).close?.()
    })
    await Promise.allSettled(closing)
  }

  async #firstThatStarts(problem: string, ...more: string[]): Promise<StartedBackend> {
    const lines = [problem]
    for (const kind of sandboxesThat('automatic')) {
      try {
        return await this.get(kind)
      } catch (error) {
        if (!(error instanceof SetupError)) throw error
        lines.push(error.message)
      }
    }
    throw new SetupError([...lines, ...more].join('\n'))
  }

  async #start(kind: string): Promise<StartedBackend> {
    const { load, capabilities } = sandboxDescriptor(kind) as SandboxDescriptor
    return { ...(await load(this.#context, this.#options[kind])), id: kind, capabilities }
  }
}

/** A user's module may have been edited since the last run, so `Backends` keeps none of these. */
export function startOwnBackend(
  setting: SandboxModuleSetting,
  context: BackendContext,
): Promise<StartedBackend> {
  return explained(`The sandbox is ${setting.module}, but `, async () => {
    const { startModuleBackend } = await import('../../parts/sandbox/module/backend.ts')
    const backend = await startModuleBackend(setting, context)
    return { ...backend, id: hashData(setting), capabilities: { grades: true } }
  })
}
