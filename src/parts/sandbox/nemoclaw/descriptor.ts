import type { SandboxDescriptor } from '../descriptor.ts'
import type { NemoclawSettings } from './options.ts'
import { nemoclawSchema } from './options.ts'

export const nemoclawDescriptor = {
  kind: 'nemoclaw' as const,
  schema: nemoclawSchema,
  capabilities: { serial: true },
  isInstalled: async (context, options) =>
    Boolean((await import('./program.ts')).findNemoclaw(context, options)),
  async diagnose(context, options) {
    const { version } = await (await import('./program.ts')).checkNemoclaw(context, options)
    return `v${version} is installed, so openclaw arms run in it. Onboarding was not tried.`
  },
  load: async (context, options) => (await import('./nemoclaw.ts')).startNemoclaw(context, options),
} satisfies SandboxDescriptor<NemoclawSettings>
