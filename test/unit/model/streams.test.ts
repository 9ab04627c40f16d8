import { describe, expect, test } from 'vitest'
import { after, ask, officialStandIn, question, standIn } from '../../support/model-calls.ts'

const replay = async (provider, events, step) =>
  ask((await standIn(provider, [{ events, ...step }])).model)

/** The reply to `events`, and the body of the request that carries it back. */
async function roundTrip(provider, events) {
  const { model, server } = await standIn(provider, [{ events }])
  const { reply } = await ask(model)
  await ask(model, { messages: after(reply) })
  return { reply, body: server.requests[1].body }
}

const start = (usage) => ({ type: 'message_start', message: { usage } })
const end = (stop_reason, usage) => [
  { type: 'message_delta', delta: { stop_reason }, usage },
  { type: 'message_stop' },
]
const block = (index, content_block, ...deltas) => [
  { type: 'content_block_start', index, content_block },
  ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
]
const choice = (delta, finish_reason) => ({ choices: [{ delta, finish_reason }] })
const response = (status, fields) => ({
  type: `response.${status}`,
  response: { status, output: [], ...fields },
})
const candidate = (parts, finishReason) => ({ candidates: [{ content: { parts }, finishReason }] })

describe('a call with 1000 tokens in, 600 of them cached, and 50 out, 30 of them thinking', () => {
  const details = { cached_tokens: 600 }
  const chat = { prompt_tokens: 1000, total_tokens: 1050, prompt_tokens_details: details }
  const gemini = { promptTokenCount: 1000, cachedContentTokenCount: 600, thoughtsTokenCount: 30 }
  const responses = { input_tokens: 1000, input_tokens_details: details, output_tokens: 50 }

  test.each([
    [
      'anthropic',
      start({ input_tokens: 400, cache_read_input_tokens: 600, output_tokens: 1 }),
      ...end('end_turn', { input_tokens: null, output_tokens: 50 }),
    ],
    ['openai', choice({}, 'stop'), { choices: [], usage: { ...chat, completion_tokens: 50 } }],
    ['openai', choice({}, 'stop'), { usage: { ...chat, completion_tokens: 20 } }],
    ['responses', response('completed', { usage: responses })],
    [
      'gemini',
      { usageMetadata: { ...gemini, candidatesTokenCount: 1 } },
      { ...candidate([], 'STOP'), usageMetadata: { ...gemini, candidatesTokenCount: 20 } },
    ],
  ])('is counted alike by %s', async (provider, ...events) => {
    expect((await replay(provider, events)).usage).toEqual({
      inputTokens: 1000,
      cacheReadTokens: 600,
      cacheWriteTokens: 0,
      outputTokens: 50,
    })
  })
})

test.each([
  ['anthropic', start({ input_tokens: 4, cache_creation_input_tokens: 6 }), 6],
  ['gemini', { usageMetadata: { promptTokenCount: 10 } }, 0],
])('%s keeps the usage told before a stream broke', async (provider, event, cacheWriteTokens) => {
  const { error, usage } = await replay(provider, [event], { cut: 'sever' })
  expect(error.kind).toBe('connection')
  expect(usage).toMatchObject({ inputTokens: 10, cacheWriteTokens })
})

test.each([
  ['openai', choice({}, 'stop')],
  ['ollama', { done: true }],
  ['gemini', candidate([], 'STOP')],
])('%s reports no usage, rather than zero, when none is told', async (provider, event) => {
  expect(await replay(provider, [event])).toMatchObject({ reply: { stop: 'end' }, usages: [] })
})

test.each([
  ['anthropic', 'refusal', ...end('refusal')],
  ['anthropic', 'context', ...end('model_context_window_exceeded')],
  ['anthropic', 'output', ...end('schema_enforcement_failed')],
  ['openai', 'refusal', choice({}, 'content_filter')],
  ['openai', 'refusal', choice({ refusal: 'No.' }, 'stop')],
  ['openai', 'server', choice({}, 'error')],
  [
    'responses',
    'refusal',
    response('incomplete', { incomplete_details: { reason: 'content_filter' } }),
  ],
  ['gemini', 'refusal', candidate([], 'SAFETY')],
  ['gemini', 'refusal', { promptFeedback: { blockReason: 'OTHER' } }],
  ['gemini', 'output', candidate([], 'MALFORMED_FUNCTION_CALL')],
])('%s ends in `%s`', async (provider, outcome, ...events) => {
  const { reply, error } = await replay(provider, events)
  expect(reply?.stop ?? error.kind).toBe(outcome)
})

describe('anthropic', () => {
  test('sends thinking back whole, and a broken call as an empty one', async () => {
    const call = { type: 'tool_use', id: 'a', name: 'shell', input: {} }
    const { reply, body } = await roundTrip('anthropic', [
      ...block(
        0,
        { type: 'thinking', thinking: '' },
        { type: 'thinking_delta', thinking: 'Hm.' },
        { type: 'signature_delta', signature: 'signed' },
      ),
      ...block(1, { type: 'redacted_thinking', data: 'sealed' }),
      ...block(2, { type: 'text', text: '' }),
      ...block(3, call, { type: 'input_json_delta', partial_json: '{"comm' }),
      ...end('tool_use'),
    ])
    expect(reply).toMatchObject({ text: '', calls: [{ input: '{"comm' }] })
    expect(body.messages[1].content).toEqual([
      { type: 'thinking', thinking: 'Hm.', signature: 'signed' },
      { type: 'redacted_thinking', data: 'sealed' },
      call,
    ])
  })

  test('asks its own host to cache a tool loop', async () => {
    const { model, server } = await officialStandIn('anthropic')
    await ask(model)
    await ask(model, { tools: [] })
    const asked = server.requests.map(({ body }) => body.cache_control)
    expect(asked).toEqual([{ type: 'ephemeral' }, undefined])
  })
})

test.each(['anthropic', 'gemini'])(
  'leaves out an empty turn, which %s refuses',
  async (provider) => {
    const { model, server } = await standIn(provider)
    const empty = { role: 'assistant', reply: { text: '', calls: [], stop: 'end' } }
    await ask(model, { messages: [question, empty, question] })
    const { messages, contents } = server.requests[0].body
    expect(messages ?? contents).toHaveLength(2)
  },
)

describe('openai', () => {
  test('sends back what a compatible server adds, and a broken call as an empty one', async () => {
    const call = (id, json) => ({ index: 0, id, function: { name: 'shell', arguments: json } })
    const { reply, body } = await roundTrip('openai', [
      choice({ reasoning_content: 'Hm.' }),
      choice({ tool_calls: [{ ...call('a', '{"n":1}'), extra_content: { signature: 's' } }] }),
      choice({ tool_calls: [call('b', '{"comm')] }, 'tool_calls'),
    ])
    expect(reply.calls.map(({ input }) => input)).toEqual([{ n: 1 }, '{"comm'])
    expect(body.messages[2]).toMatchObject({
      reasoning_content: 'Hm.',
      tool_calls: [{ extra_content: { signature: 's' } }, { function: { arguments: '{}' } }],
    })
  })

  test.each([
    ['gpt-4.1', officialStandIn],
    ['openai/o3', standIn],
  ])('caps %s with max_completion_tokens where max_tokens may be refused', async (name, open) => {
    const { model, server } = await open('openai', undefined, { model: `openai/${name}` })
    await ask(model)
    expect(server.requests[0].body).toMatchObject({ model: name, max_completion_tokens: 777 })
    expect(server.requests[0].body).not.toHaveProperty('max_tokens')
  })

  test('sends encrypted reasoning back to Responses, unless nothing follows it', async () => {
    const reasoning = { type: 'reasoning', id: 'r', summary: [], encrypted_content: 'sealed' }
    const call = { type: 'function_call', call_id: 'a', name: 'shell', arguments: '{}' }
    const output = [reasoning, call, { ...reasoning, id: 'dangling' }]
    const { body } = await roundTrip('responses', [response('incomplete', { output })])
    expect(body).toMatchObject({ store: false, include: ['reasoning.encrypted_content'] })
    expect(body.input.slice(1, -1)).toEqual([reasoning, call])
  })
})

test('gemini sends thought signatures back, and keeps thoughts out of the text', async () => {
  const parts = [
    { text: 'Hm.', thought: true },
    { functionCall: { name: 'shell', args: {} }, thoughtSignature: 'c2lnbmVk' },
  ]
  const events = [candidate(parts), candidate([{ text: '' }], 'STOP')]
  const { reply, body } = await roundTrip('gemini', events)
  expect(reply.text).toBe('')
  expect(body.contents[1]).toEqual({ role: 'model', parts })
})

test('ollama sends thinking back, and is told never to drop context', async () => {
  const events = [{ message: { thinking: 'Hm.' } }, { message: { content: 'Hi.' }, done: true }]
  const { body } = await roundTrip('ollama', events)
  expect(body).toMatchObject({ truncate: false, shift: false })
  expect(body.messages[2]).toMatchObject({ content: 'Hi.', thinking: 'Hm.' })
})
