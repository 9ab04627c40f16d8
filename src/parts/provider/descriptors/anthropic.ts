import type { ProviderDescriptor } from '../descriptor.ts'
import { MODEL_REQUESTS } from '../descriptor.ts'
import { messages } from '../wires.ts'

export const anthropicProvider: ProviderDescriptor<'anthropic'> = {
  kind: 'anthropic',
  url: 'https://api.anthropic.com',
  urlVariable: 'ANTHROPIC_BASE_URL',
  surplusPath: /\/v1$/,
  keyVariables: ['ANTHROPIC_API_KEY'],
  catalogue: 'anthropic',
  capabilities: {},
  modelList: { path: '/v1/models', headers: { 'anthropic-version': '2023-06-01' } },
  api: {
    prefix: '',
    metered: [[/^\/v1\/messages$/, messages]],
    free: new RegExp(`^(${MODEL_REQUESTS}|POST /v1/messages/count_tokens)$`),
    keyHeader: (key) => ({ 'x-api-key': key }),
    variables: (url, key) => ({ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: key }),
  },
  load: async () => (await import('../adapters/anthropic.ts')).anthropicAdapter,
}
