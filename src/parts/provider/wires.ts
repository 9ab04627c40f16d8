import type Anthropic from '@anthropic-ai/sdk'
import type { GenerateContentResponse } from '@google/genai'
import type { ChatResponse } from 'ollama'
import type OpenAI from 'openai'
import type { Usage } from './model.ts'
import { anthropicCounter, chatUsage, geminiUsage, ollamaUsage, responsesUsage } from './usage.ts'

/** Makes a reader for one reply. It takes each event, and says whether the reply is complete. */
export type Wire = (onUsage: (usage: Usage) => void) => (event: object) => boolean

export const messages: Wire = (onUsage) => {
  const count = anthropicCounter(onUsage)
  return (data) => {
    const event = data as Anthropic.RawMessageStreamEvent | Anthropic.Message
    if (event.type === 'message_start') count(event.message?.usage)
    if (event.type === 'message_delta' || event.type === 'message') count(event.usage)
    return event.type === 'message_stop'
  }
}

export const chat: Wire = (onUsage) => (data) => {
  const { usage, choices } = data as Partial<OpenAI.ChatCompletionChunk>
  if (usage) onUsage(chatUsage(usage))
  return Array.isArray(choices) && choices.some((choice) => choice?.finish_reason)
}

export const responses: Wire = (onUsage) => (data) => {
  type Counted = Pick<OpenAI.Responses.Response, 'usage'>
  const event = data as Counted & { type?: string; response?: Counted }
  const { usage } = event.response ?? event
  if (usage) onUsage(responsesUsage(usage))
  return event.type === 'response.completed' || event.type === 'response.incomplete'
}

export const ollama: Wire = (onUsage) => (data) => {
  const chunk = data as Partial<ChatResponse>
  const usage = ollamaUsage(chunk)
  if (usage) onUsage(usage)
  return chunk.done === true
}

export const gemini: Wire = (onUsage) => (data) => {
  const { usageMetadata, candidates, promptFeedback } = data as GenerateContentResponse
  if (usageMetadata?.promptTokenCount !== undefined) onUsage(geminiUsage(usageMetadata))
  return Boolean(candidates?.[0]?.finishReason ?? promptFeedback?.blockReason)
}
