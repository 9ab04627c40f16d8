import OpenAI, { APIError } from 'openai'
import { type Adapter, type Fetch, noTimeout, type Target, withoutEnvironment } from '../adapter.ts'
import { Rejection } from '../failure.ts'
import { streamChat } from './openai-chat.ts'
import { streamResponse } from './openai-responses.ts'

const reasoning = /(^|\/)(o\d|gpt-([5-9]|[1-9]\d(?!-turbo))|codex-)/
// These are absent from Chat Completions, or refuse tools there unless reasoning is off.
const responsesOnly = /^(gpt-(5\.([6-9]|\d\d)|[6-9])|codex-|(o\d|gpt-5).*-(pro|codex)\b)/

export function adapter({ name, url, key, official }: Target): Adapter {
  const options = { apiKey: key, baseURL: url, maxRetries: 0, timeout: noTimeout }
  const client = (fetch: Fetch) =>
    withoutEnvironment(() => new OpenAI({ ...options, logLevel: 'off', fetch }))
  const reasons = reasoning.test(name)
  // Only Responses carries reasoning from one tool call to the next, but few other servers have it.
  const responses = responsesOnly.test(name) || (official && reasons)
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
