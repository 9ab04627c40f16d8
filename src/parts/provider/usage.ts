import type Anthropic from '@anthropic-ai/sdk'
import type { GenerateContentResponseUsageMetadata } from '@google/genai'
import type { ChatResponse } from 'ollama'
import type OpenAI from 'openai'
import type { Usage } from './model.ts'

// Each provider's token counts in our one shape, for the adapters and the gateway alike.

/** Each report holds running totals, but may leave out those that it doesn't change. */
export function anthropicCounter(onUsage: (usage: Usage) => void) {
  let [fresh, cacheReadTokens, cacheWriteTokens, outputTokens] = [0, 0, 0, 0]
  let hourWriteTokens: number | undefined
  return (told: Anthropic.MessageDeltaUsage | undefined) => {
    if (!told) return
    fresh = told.input_tokens || fresh
    cacheReadTokens = told.cache_read_input_tokens || cacheReadTokens
    cacheWriteTokens = told.cache_creation_input_tokens || cacheWriteTokens
    outputTokens = told.output_tokens || outputTokens
    const { cache_creation: writes } = told as Partial<Anthropic.Usage>
    hourWriteTokens = writes?.ephemeral_1h_input_tokens || hourWriteTokens
    const inputTokens = fresh + cacheReadTokens + cacheWriteTokens
    const hour = hourWriteTokens && { hourWriteTokens }
    onUsage({ inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens, ...hour })
  }
}

export function chatUsage(usage: Partial<OpenAI.CompletionUsage>): Usage {
  const inputTokens = usage.prompt_tokens ?? 0
  return {
    inputTokens,
    cacheReadTokens: usage.prompt_tokens_details?.cached_tokens ?? 0,
    cacheWriteTokens: usage.prompt_tokens_details?.cache_write_tokens ?? 0,
    // Some compatible servers count thinking in the total alone.
    outputTokens: Math.max(usage.completion_tokens ?? 0, (usage.total_tokens ?? 0) - inputTokens),
  }
}

export function responsesUsage(usage: OpenAI.Responses.ResponseUsage): Usage {
  return {
    inputTokens: usage.input_tokens,
    cacheReadTokens: usage.input_tokens_details?.cached_tokens ?? 0,
    cacheWriteTokens: usage.input_tokens_details?.cache_write_tokens ?? 0,
    outputTokens: usage.output_tokens,
  }
}

export function geminiUsage(told: GenerateContentResponseUsageMetadata): Usage {
  return {
    inputTokens: (told.promptTokenCount ?? 0) + (told.toolUsePromptTokenCount ?? 0),
    cacheReadTokens: told.cachedContentTokenCount ?? 0,
    cacheWriteTokens: 0,
    outputTokens: (told.candidatesTokenCount ?? 0) + (told.thoughtsTokenCount ?? 0),
  }
}

/** Gives undefined where the chunk has no counts. */
export function ollamaUsage(chunk: Partial<ChatResponse>): Usage | undefined {
  if (!('prompt_eval_count' in chunk || 'eval_count' in chunk)) return undefined
  const { prompt_eval_count: inputTokens = 0, eval_count: outputTokens = 0 } = chunk
  return { inputTokens, cacheReadTokens: 0, cacheWriteTokens: 0, outputTokens }
}
