import { messageOf, SetupError } from '../errors.ts'
import type { Adapter, Fetch, Sampling, Target } from './adapter.ts'
import type { Endpoint } from './endpoint.ts'
import { BrokenConnection, Rejection } from './failure.ts'
import { type Model, ModelError, type ModelSettings } from './model.ts'
import { exchange } from './transport.ts'

const checkMs = 8000

export interface Connection {
  provider: string
  target: Target
  endpoint: Endpoint
  /** The variable that holds the key, or should. Ollama has none. */
  keyVariable: string | undefined
}

/** Makes a `Model` of an adapter, adding all that is the same for every provider. */
export function assemble(adapter: Adapter, connection: Connection, settings: ModelSettings): Model {
  const { provider, target, endpoint } = connection
  const given = (['temperature', 'seed', 'contextTokens'] as const).filter(
    (setting) => settings[setting] !== undefined,
  )
  const sent = given.filter((setting) => setting === 'contextTokens' || adapter.accepts[setting])
  const sampling: Sampling = Object.fromEntries(sent.map((setting) => [setting, settings[setting]]))
  const keyFault = faultOfKey(connection)
  const clean = (message: string) => redact(message, [target.key, ...endpoint.secrets])

  return {
    identity: {
      provider,
      name: target.name,
      endpoint: target.url,
      ...adapter.identity,
      ...sampling,
    },
    unsent: given.filter((setting) => !sent.includes(setting)),

    async check() {
      if (keyFault) throw new SetupError(keyFault)
      const signal = AbortSignal.timeout(checkMs)
      const fault = await exchange(endpoint, { signal }, (fetch) => adapter.lookUp(fetch)).then(
        (found) =>
          found.tools === false
            ? `${target.name} does not support tools. Pick a model for which \`ollama show\` lists "tools".`
            : undefined,
        (error) => certainFault(error, connection),
      )
      if (fault) throw new SetupError(clean(fault))
    },

    async complete(request, { signal, onUsage }) {
      signal.throwIfAborted()
      if (keyFault) throw new ModelError('auth', keyFault)
      let asked = false
      const stream = async (send: Fetch) => {
        const fetch: Fetch = (input, init) => {
          asked = true
          return send(input, init)
        }
        return adapter.stream(request, { fetch, sampling, onUsage })
      }
      try {
        const reply = await exchange(endpoint, { signal, stallMs: settings.stallMs }, stream)
        if (reply) return reply
        throw new BrokenConnection(target.url, new Error('the reply ended before it was complete'))
      } catch (error) {
        signal.throwIfAborted()
        const failure = toModelError(adapter.rejectionIn(error) ?? error, target, asked)
        throw new ModelError(failure.kind, clean(failure.message), failure.retryAfterMs)
      }
    },
  }
}

function toModelError(error: unknown, { url }: Target, asked: boolean): ModelError {
  if (error instanceof ModelError) return error
  if (error instanceof Rejection) {
    const message = `${url} answered ${error.status}: ${error.message}`
    return new ModelError(error.kind, message, error.retryAfterMs)
  }
  // What is left is the SDK refusing to send a request, or failing to read a garbled stream.
  return asked ? new BrokenConnection(url, error) : new ModelError('request', messageOf(error))
}

function faultOfKey({ keyVariable, target }: Connection): string | undefined {
  if (!keyVariable) return undefined
  if (!target.key) {
    const fix = `${keyVariable} is not set. Export it in the shell that runs Vitest.`
    return target.official ? fix : `${fix} If ${target.url} needs no key, set it to any value.`
  }
  if (/^[ -~]+$/.test(target.key)) return undefined
  return `${keyVariable} holds a line break or another character that no key has. Copy the key again.`
}

/** Gateways and mocks often serve only the inference route, so most errors prove nothing. */
function certainFault(error: unknown, connection: Connection): string | undefined {
  const { provider, target, keyVariable } = connection
  const local = provider === 'ollama'
  if (error instanceof BrokenConnection && error.lasting) {
    const fix = local
      ? 'Start `ollama serve`, or point OLLAMA_HOST at a running server.'
      : `Check ${target.official ? 'the network' : 'the address, and that the server is running'}.`
    return `${target.url} can't be reached (${error.cause}). ${fix}`
  }
  if (!(error instanceof Rejection) || !error.structured) return undefined
  if (error.status === 404 && deniesModel(error, target)) {
    const fix = local ? `Run \`ollama pull ${target.name}\`.` : 'Check the name.'
    return `${target.url} has no model "${target.name}". ${fix}`
  }
  // A key that is restricted to some scopes may run a model and yet not look it up.
  const restricted = /scope/i.test([error.message, ...error.labels].join(' '))
  if (keyVariable && target.official && error.kind === 'auth' && !restricted) {
    return `${target.url} refuses ${keyVariable} (${error.message}). Export a working key.`
  }
  return undefined
}

function deniesModel({ labels, message }: Rejection, { name, official }: Target): boolean {
  if (labels.includes('model_not_found')) return true
  if (official && labels.some((label) => /^not_found/i.test(label))) return true
  // An unknown route's error may hold the name too, as part of the path.
  return /^(the )?model/i.test(message) && message.includes(name)
}

function redact(message: string, secrets: string[]): string {
  // A short value is a placeholder such as "x" or "ollama", and hiding it would garble the text.
  const hidden = secrets
    .filter((secret) => secret.length >= 8)
    .reduce((text, secret) => text.replaceAll(secret, '[redacted]'), message)
  return hidden.length > 2000 ? `${hidden.slice(0, 2000)}…` : hidden
}
