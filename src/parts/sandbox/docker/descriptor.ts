import type { SandboxDescriptor } from '../descriptor.ts'
import type { DockerSettings } from './options.ts'
import { dockerSchema } from './options.ts'

export const dockerDescriptor = {
  kind: 'docker' as const,
  schema: dockerSchema,
  capabilities: { automatic: true, grades: true, wholeContainers: true, installsPrograms: true },
  async diagnose(context, options) {
    const { findEngine } = await import('./engine.ts')
    const { engine, cpus } = await findEngine(options.engine, context)
    return `${engine.podman ? 'Podman' : 'Docker'} answers, and has ${cpus} CPUs.`
  },
  load: async (context, options) => (await import('./docker.ts')).startDocker(context, options),
} satisfies SandboxDescriptor<DockerSettings>
