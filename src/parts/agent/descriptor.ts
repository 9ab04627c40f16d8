import type { z } from 'zod'
import type { PreparedAgent } from './agent.ts'
import type { Cli } from './cli/cli.ts'

/** The engine asks these of an agent, and never which agent it is. */
export interface AgentCapabilities {
  /** `trials run` and the server can choose it by its kind, since it names no program or path. */
  byName: boolean
  takesModel: boolean
  /** It can go on with a conversation after its reply. */
  takesTurns?: boolean
  /** It loads a task's skills and MCP servers, or does no work that could need them. */
  takesExtensions?: boolean
  /** The sandbox that `auto` picks for it, wherever that one is installed. */
  preferredSandbox?: string
}

/** All that the engine, the option schemas, the flags and `doctor` know of one kind of agent. */
export interface AgentDescriptor<Schema extends z.ZodObject = z.ZodObject> {
  /** The `kind` of its settings, which is also the name of the function that makes them. */
  kind: string
  /** How an experiment writes it, such as `codex({ model })`. */
  usage: string
  schema: Schema
  capabilities: AgentCapabilities
  /** The program that it drives, for `doctor` to try. */
  program?(): Promise<Cli['program']>
  /** What a message calls it. Default: its model, or else its function. */
  title?(settings: z.output<Schema>): string
  /** The user's files that it reads, which a worker must be sent. One of `programs` may be no file of theirs. */
  files?(settings: z.output<Schema>): { modules?: string[]; mounts?: string[]; programs?: string[] }
  /** Spends nothing. A `SetupError` from here continues "Arm x uses its title, but ". */
  load(settings: z.output<Schema>, root: string, env: NodeJS.ProcessEnv): Promise<PreparedAgent>
}
