import type { ProviderDescriptor } from '../descriptor.ts'
import { MODEL_REQUESTS } from '../descriptor.ts'
import { chat, responses } from '../wires.ts'

export const openaiProvider: ProviderDescriptor<'openai'> = {
  kind: 'openai',
  url: 'https://api.openai.com/v1',
  urlVariable: 'OPENAI_BASE_URL',
  keyVariables: ['OPENAI_API_KEY'],
  catalogue: 'openai',
  capabilities: {},
  modelList: { path: '/v1/models' },
  api: {
    prefix: '/v1',
    metered: [
      [/^\/v1\/chat\/completions$/, chat],
      [/^\/v1\/responses(\/compact)?$/, responses],
    ],
    free: new RegExp(`^${MODEL_REQUESTS}$`),
    keyHeader: (key) => ({ authorization: `Bearer ${key}` }),
    variables: (url, key) => ({
      OPENAI_BASE_URL: `${url}/v1`,
      OPENAI_API_BASE: `${url}/v1`,
      OPENAI_API_KEY: key,
    }),
  },
  load: async () => (await import('../adapters/openai.ts')).openaiAdapter,
}
