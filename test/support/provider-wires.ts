const data = (event) => `data: ${JSON.stringify(event)}\n\n`
const named = (event) => `event: ${event.type}\n${data(event)}`

const openai = {
  model: 'openai/gpt-4.1',
  base: '/v1',
  urlVariable: 'OPENAI_BASE_URL',
  keyVariable: 'OPENAI_API_KEY',
  route: /^\/v1\/chat\/completions/,
  contentType: 'text/event-stream',
  frame: data,
  trailer: 'data: [DONE]\n\n',
  ends: (event) => event.choices[0]?.finish_reason,
  usage: ({ input, output }) => ({ prompt_tokens: input, completion_tokens: output }),
  error(status, message) {
    const code = { 401: 'invalid_api_key', 429: 'rate_limit_exceeded' }[status] ?? null
    const type = status >= 500 ? 'server_error' : 'invalid_request_error'
    return { error: { message, type, param: null, code } }
  },
}

/** How each provider's HTTP API looks from outside. `amend` fills aimock's gaps in the last event. */
export const wires = {
  anthropic: {
    model: 'anthropic/claude-sonnet-4-6',
    base: '',
    urlVariable: 'ANTHROPIC_BASE_URL',
    keyVariable: 'ANTHROPIC_API_KEY',
    route: /^\/v1\/messages/,
    contentType: 'text/event-stream',
    frame: named,
    ends: (event) => event.type === 'message_delta',
    usage: ({ input, output }) => ({ input_tokens: input, output_tokens: output }),
    error(status, message) {
      const types = { 401: 'authentication_error', 404: 'not_found_error', 429: 'rate_limit_error' }
      const type = types[status] ?? (status >= 500 ? 'api_error' : 'invalid_request_error')
      return { type: 'error', error: { type, message } }
    },
  },
  openai,
  responses: {
    ...openai,
    model: 'openai/gpt-5.6-terra',
    route: /^\/v1\/responses/,
    frame: named,
    trailer: undefined,
    ends: (event) => /^response\.(completed|incomplete)$/.test(event.type),
    usage: ({ input, output }) => ({ input_tokens: input, output_tokens: output }),
  },
  ollama: {
    model: 'ollama/qwen3.5:9b',
    base: '',
    urlVariable: 'OLLAMA_HOST',
    route: /^\/api\/chat/,
    contentType: 'application/x-ndjson',
    frame: (event) => `${JSON.stringify(event)}\n`,
    ends: (event) => event.done,
    usage: () => undefined,
    amend(last, { input, output }, stop = 'stop') {
      Object.assign(last, { prompt_eval_count: input, eval_count: output, done_reason: stop })
    },
    error: (_status, message) => ({ error: message }),
  },
  gemini: {
    model: 'gemini/gemini-2.5-pro',
    base: '',
    urlVariable: 'GOOGLE_GEMINI_BASE_URL',
    keyVariable: 'GEMINI_API_KEY',
    route: /:streamGenerateContent/,
    contentType: 'text/event-stream',
    frame: data,
    ends: (event) => event.candidates[0].finishReason,
    usage: ({ input, output }) => ({ promptTokenCount: input, candidatesTokenCount: output }),
    amend({ candidates: [last] }) {
      if (last.finishReason === 'FUNCTION_CALL') last.finishReason = 'STOP'
    },
    error(code, message) {
      const names = { 401: 'UNAUTHENTICATED', 404: 'NOT_FOUND', 429: 'RESOURCE_EXHAUSTED' }
      const status = names[code] ?? (code >= 500 ? 'INTERNAL' : 'INVALID_ARGUMENT')
      return { error: { code, message, status } }
    },
  },
}
