// The two sandboxes that run this machine's own programs.

import type { SandboxDescriptor, StartContext } from './descriptor.ts'

function descriptorOf<const Kind extends 'local' | 'host'>(
  kind: Kind,
  automatic: boolean,
  verdict: string,
) {
  async function load(context: StartContext) {
    const { startOnThisMachine } = await import('./machine.ts')
    return startOnThisMachine(kind, context, await context.runtimes())
  }
  return {
    kind,
    capabilities: { automatic, grades: true, usesHostPrograms: true },
    diagnose: (context) => load(context).then(() => verdict),
    load,
  } satisfies SandboxDescriptor
}

export const localDescriptor = descriptorOf('local', true, 'It starts.')

export const hostDescriptor = descriptorOf(
  'host',
  false,
  'It isolates nothing, and is never picked for you.',
)
