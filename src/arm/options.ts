import type { ModelSettings, Price } from '../model/model.ts'

export type SandboxName = 'auto' | 'local' | 'host'

export interface Limits {
  /** The agent's time. Set-up and grading are not on this clock. Default 300,000. */
  timeMs?: number
  /** Input and output tokens over all model calls. */
  tokens?: number
  /** Model calls. */
  iterations?: number
  costUsd?: number
}

export interface ScriptedModel {
  kind: 'scripted'
  path: string
}

export interface BuiltinOptions extends Omit<ModelSettings, 'model'> {
  /** `provider/name`, or `scripted(path)`. */
  model: string | ScriptedModel
  /** Replaces the system prompt. */
  system?: string
  /** The most that one reply may hold. Default 16,384. */
  maxOutputTokens?: number
  /** How long one shell command may run. Default 120,000. */
  commandTimeMs?: number
  /** Replaces the listed price. */
  price?: Price
}

export interface CommandOptions {
  /** A shell line, run in the workspace, with the prompt on stdin. */
  run: string
}

export type AgentSetting =
  | ({ kind: 'builtin' } & BuiltinOptions)
  | ({ kind: 'command' } & CommandOptions)
  | { kind: 'custom'; path: string }
  | { kind: 'reference' }
  | { kind: 'idle' }

export type PromptFunction = (spec: string, trial: { number: number }) => string | Promise<string>

export interface ArmOptions {
  /** A task folder's path from the project root, a glob, or a list of them. */
  task: string | readonly string[]
  agent: AgentSetting
  /** Trials per task. Default 20. */
  n?: number
  /** Another file of the task to use in place of `spec.md`. */
  spec?: string
  /** What the agent is asked. Default: the spec. */
  prompt?: string | PromptFunction
  /** Text to put in the workspace, by path, over the task's starter files. */
  files?: Record<string, string>
  /** Wins over the plugin's option and `TRIALS_SANDBOX`. */
  sandbox?: SandboxName
  limits?: Limits
}

/** Stands for a function in an arm's options, which cross from the worker as plain data. */
export const A_FUNCTION = { kind: 'function' } as const

/** An arm as declared, not yet checked. */
export interface DeclaredArm {
  name: string
  experiment: string
  /** The experiment file, from the project root. */
  file: string
  options: unknown
}
