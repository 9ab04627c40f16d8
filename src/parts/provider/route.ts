import { SetupError } from '../../base/errors.ts'
import { closest } from '../../base/input/suggest.ts'
import { looksLikeKey } from '../../base/redact.ts'
import type { ModelSettings } from '../../data/model.ts'
import { type Endpoint, expandOllamaHost, parseEndpoint } from './endpoint.ts'

interface Provider {
  url: string
  urlVariable: string
  /** The first that is set wins. */
  keyVariables: string[]
  /** A path that people add to the base URL although the SDK has routes of its own. */
  surplus?: RegExp
}

export type ProviderId = 'anthropic' | 'openai' | 'ollama' | 'gemini'

const PROVIDERS: Record<ProviderId, Provider> = {
  anthropic: {
    url: 'https://api.anthropic.com',
    urlVariable: 'ANTHROPIC_BASE_URL',
    keyVariables: ['ANTHROPIC_API_KEY'],
    surplus: /\/v1$/,
  },
  openai: {
    url: 'https://api.openai.com/v1',
    urlVariable: 'OPENAI_BASE_URL',
    keyVariables: ['OPENAI_API_KEY'],
  },
  ollama: {
    url: 'http://127.0.0.1:11434',
    urlVariable: 'OLLAMA_HOST',
    keyVariables: [],
    surplus: /\/v1$/,
  },
  gemini: {
    url: 'https://generativelanguage.googleapis.com',
    urlVariable: 'GOOGLE_GEMINI_BASE_URL',
    keyVariables: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
    surplus: /\/v1beta$/,
  },
}

/** Where a model is, and the real key to it. It stays on the host, and is never stored. */
export interface Route {
  provider: ProviderId
  /** The model's name, without the provider. */
  name: string
  endpoint: Endpoint
  /** Whether the endpoint is the provider's own default. */
  official: boolean
  /** Empty where there is none. */
  key: string
  /** The variable that holds the key, or should. Ollama has none. */
  keyVariable: string | undefined
}

/**
 * Resolves `provider/name`, reading keys and addresses from `env` alone. A `SetupError` from here
 * continues "Arm x uses provider/name, but ".
 */
export function routeOf(
  settings: Pick<ModelSettings, 'model' | 'baseUrl'>,
  env: NodeJS.ProcessEnv,
): Route {
  const { provider, name } = parseModel(settings.model)
  const { url, urlVariable, keyVariables, surplus } = PROVIDERS[provider]
  const address = settings.baseUrl?.trim() || env[urlVariable]?.trim() || url
  const endpoint = parseEndpoint(
    provider === 'ollama' ? expandOllamaHost(address) : address,
    settings.baseUrl ? 'baseUrl' : urlVariable,
  )
  if (surplus) endpoint.url = endpoint.url.replace(surplus, '')
  const keyVariable = keyVariables.find((variable) => env[variable]?.trim()) ?? keyVariables[0]
  const key = (keyVariable && env[keyVariable]?.trim()) ?? ''
  return { provider, name, endpoint, official: endpoint.url === url, key, keyVariable }
}

/** As `routeOf`, and refuses a key that is missing or malformed. */
export function routeWithKey(...given: Parameters<typeof routeOf>): Route {
  const route = routeOf(...given)
  const fault = faultOfKey(route)
  if (fault) throw new SetupError(fault)
  return route
}

/** What must stay out of all that an agent is sent or leaves behind. */
export function keysOf({ key }: Route): string[] {
  return [key].filter(looksLikeKey)
}

/** What must stay out of error messages. */
export function secretsOf({ key, endpoint }: Route): string[] {
  // A short value is a placeholder such as "x" or "ollama", and hiding it would garble the text.
  return [key, ...endpoint.secrets].filter((secret) => secret.length >= 8)
}

export function faultOfKey({ keyVariable, key, official, endpoint }: Route): string | undefined {
  if (!keyVariable) return undefined
  if (!key) {
    const fix = `${keyVariable} is not set. Export it in the shell that runs Vitest.`
    return official ? fix : `${fix} If ${endpoint.url} needs no key, set it to any value.`
  }
  if (/^[ -~]+$/.test(key)) return undefined
  return `${keyVariable} holds a line break or another character that no key has. Copy the key again.`
}

function parseModel(model: string): Pick<Route, 'provider' | 'name'> {
  const ids = Object.keys(PROVIDERS) as ProviderId[]
  const [, id, name] = /^([^/]+)\/(.+)$/.exec(model) ?? []
  if (!id || !name) {
    throw new SetupError(
      `"${model}" is not of the form provider/name. The providers are ${ids.join(', ')}.`,
    )
  }
  const provider = ids.find((known) => known === id)
  if (provider) return { provider, name }
  const meant = id === 'google' ? 'gemini' : closest(id.toLowerCase(), ids)
  const guess = meant ? `Did you mean "${meant}"?` : `The providers are ${ids.join(', ')}.`
  throw new SetupError(
    `there is no provider "${id}". ${guess} For another service, use openai/ with its baseUrl.`,
  )
}
