import { request } from 'undici'
import { messageOf } from '../../base/errors.ts'
import { parseJson } from '../../base/lines.ts'
import { Redactor } from '../../base/redact.ts'
import { addressed } from '../../parts/gateway/request.ts'
import { BrokenConnection, Rejection } from '../../parts/provider/failure.ts'
import { type ProviderId, type Route, routeWithKey, secretsOf } from '../../parts/provider/route.ts'
import type { Finding } from './finding.ts'

const PATIENCE_MS = 8000

const LISTS: Record<ProviderId, string> = {
  anthropic: '/v1/models',
  openai: '/v1/models',
  gemini: '/v1beta/models',
  ollama: '/api/tags',
}

/** Asks each provider that has a key for its list of models, which is free. */
export function checkKeys(env: NodeJS.ProcessEnv): Promise<Finding[]> {
  const check = async (name: ProviderId): Promise<Finding> => {
    try {
      const route = routeWithKey({ model: `${name}/any` }, env)
      const { status, detail } = await ask(route)
      return { name, status, detail: new Redactor(secretsOf(route)).text(detail) }
    } catch (error) {
      return { name, status: 'unusable', detail: messageOf(error) }
    }
  }
  return Promise.all((Object.keys(LISTS) as ProviderId[]).map(check))
}

async function ask(route: Route): Promise<Omit<Finding, 'name'>> {
  const { provider, keyVariable, endpoint } = route
  const { url, headers } = addressed(route, LISTS[provider])
  let status: number
  let body: unknown
  try {
    const reply = await request(url, {
      headers: {
        ...headers,
        ...(provider === 'anthropic' && { 'anthropic-version': '2023-06-01' }),
      },
      signal: AbortSignal.timeout(PATIENCE_MS),
      reset: true,
    })
    status = reply.statusCode
    body = parseJson(await reply.body.text())
  } catch (error) {
    const fix = keyVariable
      ? 'Check the address and your network.'
      : 'Run "ollama serve", or set OLLAMA_HOST.'
    return {
      status: 'unusable',
      detail: `${new BrokenConnection(endpoint.url, error).message}. ${fix}`,
    }
  }
  if (status < 300 && keyVariable)
    return { status: 'usable', detail: `${endpoint.url} accepts ${keyVariable}.` }
  if (status < 300) return ollamaModels(endpoint.url, body)
  const { kind } = new Rejection(body, { status, headers: { get: () => null } })
  if (kind === 'auth' && keyVariable) {
    return {
      status: 'unusable',
      detail: `${endpoint.url} refuses ${keyVariable} with ${status}. Replace the key.`,
    }
  }
  return {
    status: 'unknown',
    detail: `${endpoint.url} answers ${status} when asked for its models.`,
  }
}

function ollamaModels(url: string, body: unknown): Omit<Finding, 'name'> {
  const { models } = (body ?? {}) as { models?: { name?: string }[] }
  if (!Array.isArray(models) || models.length === 0) {
    return { status: 'unusable', detail: `${url} has no model. Get one with "ollama pull".` }
  }
  return { status: 'usable', detail: `${url} has ${models.map(({ name }) => name).join(', ')}.` }
}
