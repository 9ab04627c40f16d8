import { z } from 'zod'
import { strict } from '../../../base/input/check.ts'
import { text } from '../../../base/input/values.ts'
import type { AgentDescriptor } from '../descriptor.ts'

const schema = strict({ kind: z.literal('custom'), path: text })

export const customDescriptor = {
  kind: 'custom',
  usage: 'custom(path)',
  schema,
  capabilities: { byName: false, takesModel: false },
  title: ({ path }) => `custom("${path}")`,
  files: ({ path }) => ({ modules: [path] }),
  load: async ({ path }, root, env) => (await import('./custom.ts')).customAgent(path, root, env),
} satisfies AgentDescriptor<typeof schema>
