import type { ProviderId } from '../provider/route.ts'
import { chat, gemini, messages, ollama, responses, type Wire } from './wires.ts'

/** One provider's API, as far as the gateway offers it. The rest, such as files, stays closed. */
interface Service {
  /** The start of each path that the provider's base URL already holds. */
  prefix: string
  /** Model calls, which are posted. */
  metered: [path: RegExp, wire: Wire][]
  /** Requests that cost nothing, as "METHOD path". */
  free: RegExp
  keyHeader(key: string): Record<string, string>
  /** What its SDKs and most programs read. */
  variables(url: string, key: string): Record<string, string>
}

const MODELS = String.raw`GET /v1/models(/[\w.:@/-]+)?`

const anthropicVariables: Service['variables'] = (url, key) => ({
  ANTHROPIC_BASE_URL: url,
  ANTHROPIC_API_KEY: key,
})

const openaiVariables: Service['variables'] = (url, key) => ({
  OPENAI_BASE_URL: `${url}/v1`,
  OPENAI_API_BASE: `${url}/v1`,
  OPENAI_API_KEY: key,
})

const ANTHROPIC_CALLS: Service['metered'] = [[/^\/v1\/messages$/, messages]]
const OPENAI_CALLS: Service['metered'] = [
  [/^\/v1\/chat\/completions$/, chat],
  [/^\/v1\/responses(\/compact)?$/, responses],
]

export const SERVICES: Record<ProviderId, Service> = {
  anthropic: {
    prefix: '',
    metered: ANTHROPIC_CALLS,
    free: new RegExp(`^(${MODELS}|POST /v1/messages/count_tokens)$`),
    keyHeader: (key) => ({ 'x-api-key': key }),
    variables: anthropicVariables,
  },
  openai: {
    prefix: '/v1',
    metered: OPENAI_CALLS,
    free: new RegExp(`^${MODELS}$`),
    keyHeader: (key) => ({ authorization: `Bearer ${key}` }),
    variables: openaiVariables,
  },
  ollama: {
    prefix: '',
    metered: [[/^\/api\/(chat|generate)$/, ollama], ...ANTHROPIC_CALLS, ...OPENAI_CALLS],
    free: new RegExp(`^(${MODELS}|GET /api/(tags|version|ps)|POST /api/show)$`),
    keyHeader: () => ({}),
    variables: (url, key) => ({
      OLLAMA_HOST: url,
      OLLAMA_API_BASE: url,
      ...anthropicVariables(url, key),
      ...openaiVariables(url, key),
    }),
  },
  gemini: {
    prefix: '',
    metered: [[/^\/v1(beta)?\/models\/[\w.-]+:(generate|streamGenerate)Content$/, gemini]],
    free: /^(GET \/v1(beta)?\/models(\/[\w.-]+)?|POST \/v1(beta)?\/models\/[\w.-]+:countTokens)$/,
    keyHeader: (key) => ({ 'x-goog-api-key': key }),
    variables: (url, key) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: key }),
  },
}
