import type { AgentContext } from '../agent.ts'

/** What the engine calls in a custom agent's process. */
export interface ChildFunctions {
  /** Resolves with the agent's `meters`. */
  load(path: string): Promise<unknown>
  run(trial: Pick<AgentContext, 'prompt' | 'number' | 'limits'>): Promise<unknown>
  abort(): void
}

/** What that process calls in the engine. The values are the user's, and unchecked. */
export interface EngineFunctions {
  exec(command: unknown): ReturnType<AgentContext['sandbox']['exec']>
  record(event: unknown): void
  report(totals: unknown): void
  refund(ms: unknown): void
  crashed(message: string): void
}
