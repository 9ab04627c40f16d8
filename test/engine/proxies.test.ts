import { expect, test } from 'vitest'
import { runArms } from '../support/engine.ts'
import { folder } from '../support/folders.ts'
import { answerTask, SOLVE } from '../support/project.ts'
import { startProvider } from '../support/providers.ts'

const work = { calls: [{ name: 'shell', input: { command: 'echo hi' } }] }
const run = async (provider, model = provider.model) =>
  (
    await runArms(
      folder(answerTask()),
      { a: { agent: { kind: 'builtin', model } } },
      { env: provider.env },
    )
  ).arms.a

test('sends OpenRouter its reasoning details back, and shows the cause of its error', async () => {
  const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] })
  const thought = (more) =>
    chunk({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...more }] })
  const sealed = { type: 'reasoning.encrypted', data: 'sealed', id: 'c1', index: 0 }
  const call = {
    index: 0,
    id: 'c1',
    function: { name: 'shell', arguments: JSON.stringify({ command: SOLVE }) },
  }
  const events = [
    thought({ text: 'Let me ' }),
    thought({ text: 'see.', signature: null }),
    thought({ signature: 'signed' }),
    chunk({ reasoning_details: [sealed], tool_calls: [call] }, 'tool_calls'),
  ]
  const body = {
    error: { message: 'Provider returned error', metadata: { raw: 'Too many images' } },
  }
  await using provider = await startProvider('openai', [{ events }, { status: 400, body }])
  const { trials } = await run(provider)
  expect(provider.requests[1].body.messages.at(-2).reasoning_details).toEqual([
    { type: 'reasoning.text', index: 0, text: 'Let me see.', signature: 'signed' },
    sealed,
  ])
  expect(trials[0].detail).toContain('Provider returned error: Too many images')
})

test.for([
  ['anthropic', 'anthropic/claude-sonnet-4-6', 1],
  ['openai', 'openai/anthropic/claude-sonnet-4.6', 1],
  ['openai', 'openai/gpt-4.1', 0],
])(
  'asks a proxy for %s to cache the history of %s, with %i marks',
  async ([wire, model, marks]) => {
    await using provider = await startProvider(wire, [work, work, { text: 'Done.' }])
    await run(provider, model)
    const { messages } = provider.requests[2].body
    const marksIn = (part) => JSON.stringify(part).split('cache_control').length - 1
    expect([marksIn(messages), marksIn(messages.at(-1))]).toEqual([marks, marks])
  },
)

test('says that it has no price for a new model, and how to get one', async () => {
  await using provider = await startProvider('anthropic')
  const { notes } = await run(provider, 'anthropic/claude-sonnet-99')
  expect(String(notes)).toMatch(/price of anthropic\/claude-sonnet-99 is unknown.*npm update/)
})
