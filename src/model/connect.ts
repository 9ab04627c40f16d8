import { closest } from 'fastest-levenshtein'
import { codeOf, messageOf, SetupError } from '../errors.ts'
import type { Adapter, Target } from './adapter.ts'
import { expandOllamaHost, parseEndpoint } from './endpoint.ts'
import type { Model, ModelSettings } from './model.ts'

interface Provider {
  url: string
  urlVariable: string
  /** The first that is set wins. */
  keyVariables: string[]
  /** A path that people add to the base URL although the SDK has routes of its own. */
  surplus?: RegExp
  load(): Promise<{ adapter(target: Target): Adapter }>
}

const providers: Record<string, Provider> = {
  anthropic: {
    url: 'https://api.anthropic.com',
    urlVariable: 'ANTHROPIC_BASE_URL',
    keyVariables: ['ANTHROPIC_API_KEY'],
    surplus: /\/v1$/,
    load: () => import('./providers/anthropic.ts'),
  },
  openai: {
    url: 'https://api.openai.com/v1',
    urlVariable: 'OPENAI_BASE_URL',
    keyVariables: ['OPENAI_API_KEY'],
    load: () => import('./providers/openai.ts'),
  },
  ollama: {
    url: 'http://127.0.0.1:11434',
    urlVariable: 'OLLAMA_HOST',
    keyVariables: [],
    surplus: /\/v1$/,
    load: () => import('./providers/ollama.ts'),
  },
  gemini: {
    url: 'https://generativelanguage.googleapis.com',
    urlVariable: 'GOOGLE_GEMINI_BASE_URL',
    keyVariables: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
    surplus: /\/v1beta$/,
    load: () => import('./providers/gemini.ts').catch(explainMissingSdk),
  },
}

/**
 * Resolves `provider/name` to a model, reading keys and addresses from `env` alone. Makes no
 * request. A `SetupError` from here or from `check()` continues "Arm x uses provider/name, but ".
 */
export async function connect(settings: ModelSettings, env: NodeJS.ProcessEnv): Promise<Model> {
  const { id, provider, name } = parseModel(settings.model)
  if (settings.contextTokens !== undefined && id !== 'ollama') {
    throw new SetupError('only Ollama lets a request set contextTokens. Remove the option.')
  }
  const address = settings.baseUrl?.trim() || env[provider.urlVariable]?.trim() || provider.url
  const endpoint = parseEndpoint(
    id === 'ollama' ? expandOllamaHost(address) : address,
    settings.baseUrl ? 'baseUrl' : provider.urlVariable,
  )
  if (provider.surplus) endpoint.url = endpoint.url.replace(provider.surplus, '')

  const { keyVariables } = provider
  const keyVariable = keyVariables.find((variable) => env[variable]?.trim()) ?? keyVariables[0]
  const key = (keyVariable && env[keyVariable]?.trim()) ?? ''
  const target = { name, url: endpoint.url, official: endpoint.url === provider.url, key }
  const [{ adapter }, { assemble }] = await Promise.all([provider.load(), import('./assemble.ts')])
  return assemble(adapter(target), { provider: id, target, endpoint, keyVariable }, settings)
}

function parseModel(model: string) {
  const ids = Object.keys(providers)
  const [, id, name] = /^([^/]+)\/(.+)$/.exec(model) ?? []
  if (!id || !name) {
    throw new SetupError(
      `"${model}" is not of the form provider/name. The providers are ${ids.join(', ')}.`,
    )
  }
  const provider = ids.includes(id) ? providers[id] : undefined
  if (provider) return { id, provider, name }
  const meant = id === 'google' ? 'gemini' : closest(id.toLowerCase(), ids)
  throw new SetupError(
    `there is no provider "${id}". Did you mean "${meant}"? For another service, use openai/ with its baseUrl.`,
  )
}

function explainMissingSdk(error: unknown): never {
  if (codeOf(error) === 'ERR_MODULE_NOT_FOUND' && messageOf(error).includes("'@google/genai'")) {
    throw new SetupError('@google/genai is not installed. Run `npm install -D @google/genai`.')
  }
  throw error
}
