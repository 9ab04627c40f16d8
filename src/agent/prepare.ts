import type { ArmSettings } from '../arm/schema.ts'
import type { PreparedAgent } from './agent.ts'
import { commandAgent } from './command.ts'
import { idleAgent, referenceAgent } from './controls.ts'

type Setting = ArmSettings['agent']

/** Spends nothing. A `SetupError` from here continues "Arm x uses `nameOf(setting)`, but ". */
export async function prepareAgent(
  setting: Setting,
  root: string,
  env: NodeJS.ProcessEnv,
): Promise<PreparedAgent> {
  switch (setting.kind) {
    case 'builtin':
      return (await import('./builtin/builtin.ts')).builtinAgent(setting, root, env)
    case 'custom':
      return (await import('./custom/custom.ts')).customAgent(setting.path, root, env)
    case 'command':
      return commandAgent(setting.run)
    case 'reference':
      return referenceAgent
    case 'idle':
      return idleAgent
  }
}

export function nameOf(setting: Setting): string {
  if (setting.kind === 'custom') return `custom("${setting.path}")`
  if (setting.kind !== 'builtin') return `${setting.kind}()`
  return typeof setting.model === 'string' ? setting.model : 'a scripted model'
}
