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
    async provide({ image, program, tools = [] }) {
      const noted = image ? { ...plain, notes: [...(plain.notes ?? []), IMAGE_UNUSED] } : plain
      const provider =
        tools.length > 0
          ? await (await import('./tools/provide.ts')).withTools(noted, tools, context)
          : noted
      if (!program) return provider
      const { withHostProgram } = await import('./program/host.ts')
      return withHostProgram(provider, program, context)
    },
  }
}
