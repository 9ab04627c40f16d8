import type { AgentDescriptor } from '../descriptor.ts'
import { builtinSchema } from './schema.ts'

export const builtinDescriptor = {
  kind: 'builtin',
  usage: 'builtin({ model })',
  schema: builtinSchema,
  capabilities: { byName: true, takesModel: true, takesTurns: true },
  files: ({ tools }) => ({ modules: [tools.narrator ?? [], tools.add].flat() }),
  load: async (...given) => (await import('./builtin.ts')).builtinAgent(...given),
} satisfies AgentDescriptor<typeof builtinSchema>
