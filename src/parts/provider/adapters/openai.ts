import OpenAI, { APIError } from 'openai'
import { type Adapter, type Fetch, noTimeout, type Target, withoutEnvironment } from '../adapter.ts'
import { Rejection } from '../failure.ts'
import { isReasoning, usesResponses } from './openai-api.ts'
import { streamChat } from './openai-chat.ts'
import { streamResponse } from './openai-responses.ts'

export function openaiAdapter({ name, url, key, official }: Target): Adapter {
  const options = { apiKey: key, baseURL: url, maxRetries: 0, timeout: noTimeout }
  const client = (fetch: Fetch) =>
    withoutEnvironment(() => new OpenAI({ ...options, logLevel: 'off', fetch }))
  const reasons = isReasoning(name)
  const responses = usesResponses(name, official)
  // Reasoning models refuse the older name, and Ollama, among others, ignores the newer one.
  const cap = official || reasons ? 'max_completion_tokens' : 'max_tokens'

  return {
    accepts: { temperature: !reasons, seed: !responses },
    identity: { api: responses ? 'responses' : 'chat' },

    async lookUp(fetch) {
      await client(fetch).models.retrieve(name)
      return {}
    },

    stream(request, call) {
      if (responses) return streamResponse(client(call.fetch), name, request, call)
      const fixed = { model: name, [cap]: request.maxOutputTokens }
      return streamChat(client(call.fetch), fixed, request, call)
    },

    rejectionIn: (error) => (error instanceof APIError ? new Rejection(error.error) : undefined),
  }
}
