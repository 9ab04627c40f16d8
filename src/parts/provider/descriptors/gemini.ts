import { explainMissing } from '../../../base/optional.ts'
import type { ProviderDescriptor } from '../descriptor.ts'
import { gemini } from '../wires.ts'

export const geminiProvider: ProviderDescriptor<'gemini'> = {
  kind: 'gemini',
  url: 'https://generativelanguage.googleapis.com',
  urlVariable: 'GOOGLE_GEMINI_BASE_URL',
  surplusPath: /\/v1beta$/,
  keyVariables: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
  catalogue: 'google',
  capabilities: { optionalSdk: true },
  modelList: { path: '/v1beta/models' },
  api: {
    prefix: '',
    metered: [[/^\/v1(beta)?\/models\/[\w.-]+:(generate|streamGenerate)Content$/, gemini]],
    free: /^(GET \/v1(beta)?\/models(\/[\w.-]+)?|POST \/v1(beta)?\/models\/[\w.-]+:countTokens)$/,
    keyHeader: (key) => ({ 'x-goog-api-key': key }),
    variables: (url, key) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: key }),
  },
  load: async () =>
    (await import('../adapters/gemini.ts').catch(explainMissing('', '@google/genai')))
      .geminiAdapter,
}
