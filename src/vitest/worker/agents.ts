import type { BuiltinOptions, CliOptions, CommandOptions, ScriptedModel } from '../../data/arm.ts'
import type { AgentSetting } from './options.ts'

/** Our own small tool loop, with shell, read, write and edit. */
export function builtin(options: BuiltinOptions): AgentSetting {
  return { ...named('model', options), kind: 'builtin' }
}

/** The real Claude Code, run in the sandbox. */
export function claudeCode(options: CliOptions): AgentSetting {
  return { ...named('model', options), kind: 'claudeCode' }
}

/** The real Codex, run in the sandbox. */
export function codex(options: CliOptions): AgentSetting {
  return { ...named('model', options), kind: 'codex' }
}

/** The real OpenClaw, run in the sandbox: by default in NemoClaw, where that is installed. */
export function openclaw(options: CliOptions): AgentSetting {
  return { ...named('model', options), kind: 'openclaw' }
}

/**
 * A shell line, run in the workspace. The prompt is on stdin, stdout is the reply, `TRIAL_NUMBER`
 * counts from 1, and a non-zero exit is an `agent_error`.
 */
export function command(options: CommandOptions): AgentSetting {
  return { ...named('run', options), kind: 'command' }
}

/** A module, by its path from the project root, whose default export is an `Agent`. */
export function custom(path: string): AgentSetting {
  return { kind: 'custom', path }
}

/** Applies the task's solution. */
export function reference(): AgentSetting {
  return { kind: 'reference' }
}

/** Does nothing. */
export function idle(): AgentSetting {
  return { kind: 'idle' }
}

/** A stand-in for a model, which plays a script. Every report on it says so. */
export function scripted(path: string): ScriptedModel {
  return { kind: 'scripted', path }
}

/** Spreading a bare string would give an error about its characters. */
function named<Options>(key: keyof Options & string, options: Options): Options {
  if (typeof options !== 'string') return options
  throw new Error(`Give the agent an object: { ${key}: ${JSON.stringify(options)} }.`)
}
