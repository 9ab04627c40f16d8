import { expect, test } from 'vitest'
import { runCaller } from '../../support/caller.ts'
import { startProvider } from '../../support/providers.ts'

const usage = { input: 1000, output: 50 }
const soon = { 'retry-after-ms': '1' }
const UNTIL_ERROR = `for (const _ of [1, 2]) {
  const reply = await call()
  await reply.text()
  if (!reply.ok) process.exit(1)
}`

test.for([401, 429, 500])('discards an attempt whose first call meets a %i', async (status) => {
  await using provider = await startProvider('openai', [{ status, headers: soon }, { usage }])
  const trial = await runCaller('openai', provider, UNTIL_ERROR)
  expect(trial).toMatchObject({
    termination: 'completed',
    discarded: [{ termination: 'provider_error' }],
  })
})

test('waits out a later failure, so that paid work is kept', async () => {
  await using provider = await startProvider('openai', [
    { usage },
    { status: 429, headers: soon },
    { usage },
  ])
  const trial = await runCaller('openai', provider, UNTIL_ERROR)
  expect(trial).toMatchObject({
    termination: 'completed',
    attempts: 1,
    providerRetries: 1,
    iterations: 2,
  })
})

test('blames the provider for a broken stream, even if the agent then exits 0', async () => {
  await using provider = await startProvider('openai', [
    { text: 'Hello.', cut: 'sever' },
    { usage },
  ])
  const trial = await runCaller('openai', provider, 'await text().catch(() => {})')
  expect(trial.discarded).toMatchObject([{ termination: 'provider_error', spendIncomplete: true }])
})

test.for([
  [
    'a log that mentions 429',
    [{ usage }],
    'await text(); console.error("HTTP 429"); process.exit(1)',
    'agent_error',
  ],
  ['a rejected request', [{ status: 400 }], UNTIL_ERROR, 'agent_error'],
  [
    'a full context',
    [{ status: 400, message: 'maximum context length' }],
    UNTIL_ERROR,
    'max_tokens',
  ],
  [
    'a model that the key may not use',
    [{ status: 403 }],
    'await text({ model: "o3" }); process.exit(1)',
    'agent_error',
  ],
  [
    'hanging up',
    [{ cut: 'stall' }],
    'await (await call()).body.cancel(); process.exit(1)',
    'agent_error',
  ],
])('counts %s against the agent', async ([, script, code, termination]) => {
  await using provider = await startProvider('openai', script)
  expect(await runCaller('openai', provider, code)).toMatchObject({ termination, attempts: 1 })
})
