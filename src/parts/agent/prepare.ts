import type { PreparedAgent } from './agent.ts'
import type { Cli } from './cli/cli.ts'
import { idleAgent, referenceAgent } from './controls.ts'
import type { AgentSettings, CliSettings } from './schema.ts'

export const CLIS: Record<CliSettings['kind'], () => Promise<Cli>> = {
  claudeCode: async () => (await import('./cli/claude.ts')).claudeCodeCli,
  codex: async () => (await import('./cli/codex.ts')).codexCli,
  openclaw: async () => (await import('./openclaw/openclaw.ts')).openclawCli,
}

/** Spends nothing. A `SetupError` from here continues "Arm x uses `nameOf(setting)`, but ". */
export async function prepareAgent(
  setting: AgentSettings,
  root: string,
  env: NodeJS.ProcessEnv,
): Promise<PreparedAgent> {
  switch (setting.kind) {
    case 'builtin':
      return (await import('./builtin/builtin.ts')).builtinAgent(setting, root, env)
    case 'custom':
      return (await import('./custom/custom.ts')).customAgent(setting.path, root, env)
    case 'command':
      return (await import('./command.ts')).commandAgent(setting, root, env)
    case 'reference':
      return referenceAgent
    case 'idle':
      return idleAgent
    default:
      return (await import('./cli/cli.ts')).cliAgent(await CLIS[setting.kind](), setting, root, env)
  }
}

export function agentName(setting: AgentSettings): string {
  if (setting.kind === 'custom') return `custom("${setting.path}")`
  if (setting.kind === 'command' || !('model' in setting)) return `${setting.kind}()`
  return typeof setting.model === 'string' ? setting.model : 'a scripted model'
}
