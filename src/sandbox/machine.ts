import type { Backend, BackendContext } from './backend.ts'
import { startHost } from './host.ts'
import { startLocal } from './local/local.ts'
import type { Runtimes } from './runtimes.ts'

const IMAGE_UNUSED = "A task's image or Dockerfile is used only by the docker sandbox."

/** The sandboxes that run this machine's own programs. */
export async function startOnThisMachine(
  name: 'local' | 'host',
  context: BackendContext,
  runtimes: Runtimes,
): Promise<Backend> {
  const { root, env } = context
  const searchPath = env.PATH ?? ''
  const plain =
    name === 'host'
      ? startHost(runtimes, searchPath)
      : await startLocal({
          root,
          runtimes,
          searchPath,
          throughRuntime: env.TRIALS_LOCAL === 'sandbox-runtime',
        })
  return {
    name,
    async provide({ image, program }) {
      const provider = image ? { ...plain, notes: [...(plain.notes ?? []), IMAGE_UNUSED] } : plain
      if (!program) return provider
      const { withHostProgram } = await import('./program/host.ts')
      return withHostProgram(provider, program, context)
    },
  }
}
