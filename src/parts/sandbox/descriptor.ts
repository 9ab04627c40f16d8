import type { z } from 'zod'
import type { Backend, BackendContext } from './backend.ts'
import type { Runtimes } from './runtimes.ts'

/** The engine asks these of a sandbox, and never which sandbox it is. */
export interface SandboxCapabilities {
  /** `auto` may pick it. It tries these in the order of the registry. */
  automatic?: boolean
  /** Setups and hidden tests can run in it. Otherwise they run in an `automatic` one. */
  grades?: boolean
  /** The sandbox serves one trial at a time. */
  serial?: boolean
  /** It can run a task whose work is a whole container. */
  wholeContainers?: boolean
  /** It runs this machine's own programs. It holds nothing between trials, so runs share it. */
  usesHostPrograms?: boolean
  /** It can install any agent's program, so the host needs no copy. */
  installsPrograms?: boolean
}

export interface StartContext extends BackendContext {
  /** This machine's Node and Python, which are looked for once. */
  runtimes(): Promise<Runtimes>
}

/** All that the engine, the option schemas, the flags and `doctor` know of one kind of sandbox. */
export interface SandboxDescriptor<Options = unknown> {
  /** The sandbox's name as the value of `sandbox`. */
  kind: string
  /** The plugin's option of the same name, if it has one. */
  schema?: z.ZodType<Options>
  capabilities: SandboxCapabilities
  /** Whether `auto` should pick it for an agent that prefers it. */
  isInstalled?(context: BackendContext, options: Options): Promise<boolean>
  /** For `doctor`: says what works, or rejects with the cause and the fix. It builds nothing. */
  diagnose(context: StartContext, options: Options): Promise<string>
  /** Rejects with a `SetupError` where it can't start on this machine. */
  load(context: StartContext, options: Options): Promise<Backend>
}
