import { expect, test } from 'vitest'
import { runCaller } from '../../support/caller.ts'
import { providers, startProvider } from '../../support/providers.ts'

const usage = { input: 1000, output: 50 }
const price = { input: 2, output: 10 }
const FOREVER = 'for (;;) await text()'

test.for(providers)('carries and meters the calls of %s', async (wire) => {
  await using provider = await startProvider(wire, [{ text: 'Hello.', usage }])
  const trial = await runCaller(wire, provider, 'await text(); console.log(await text())', {
    agent: { price },
  })
  expect(trial.reply).toContain('Hello.')
  expect(trial).toMatchObject({
    inputTokens: 2000,
    outputTokens: 100,
    iterations: 2,
    spendIncomplete: false,
  })
  expect(trial.costUsd).toBeCloseTo(0.005, 9)
})

test('counts cached tokens as input, also in a reply that is not streamed', async () => {
  const told = {
    input_tokens: 1,
    cache_read_input_tokens: 20,
    cache_creation_input_tokens: 300,
    output_tokens: 4,
  }
  await using provider = await startProvider('anthropic', [
    { status: 200, body: { type: 'message', usage: told } },
  ])
  const trial = await runCaller('anthropic', provider, 'await text({ stream: false })')
  expect(trial).toMatchObject({ inputTokens: 321, outputTokens: 4, spendIncomplete: false })
})

test('passes a stream on before it ends, and keeps its usage at a timeout', async () => {
  await using provider = await startProvider('anthropic', [{ text: 'Hello.', usage, cut: 'stall' }])
  const code = 'for await (const chunk of (await call()).body) process.stdout.write(chunk)'
  const trial = await runCaller('anthropic', provider, code, { limits: { timeMs: 3000 } })
  expect(trial).toMatchObject({ termination: 'timeout', inputTokens: 1000, spendIncomplete: true })
  expect(trial.reply).toContain('Hello.')
  await provider.requests[0].closed
})

test.for([
  [{ iterations: 3 }, 'max_iterations', 3],
  [{ tokens: 2000 }, 'max_tokens', 2],
  [{ costUsd: 0.006 }, 'max_cost', 3],
])('stops any agent at %o', async ([limits, termination, calls]) => {
  await using provider = await startProvider('openai', [{ usage }])
  const trial = await runCaller('openai', provider, FOREVER, { limits, agent: { price } })
  expect(trial).toMatchObject({ termination, iterations: calls, inputTokens: calls * 1000 })
  expect(provider.requests).toHaveLength(calls)
})

test('lets an agent finish on its last allowed call', async () => {
  await using provider = await startProvider('openai')
  const trial = await runCaller('openai', provider, 'await text()', { limits: { iterations: 1 } })
  expect(trial.termination).toBe('completed')
})

test('refuses a token limit where the endpoint tells no usage', async () => {
  const events = [{ choices: [{ delta: {}, finish_reason: 'stop' }] }]
  await using provider = await startProvider('openai', [{ events }])
  const trial = await runCaller('openai', provider, FOREVER, { limits: { tokens: 9 } })
  expect(trial).toMatchObject({ termination: 'provider_error', attempts: 1, inputTokens: null })
  expect(trial.detail).toContain("limit can't be enforced")
})

test('serves an agent on the host, and only with its dummy key', async () => {
  await using provider = await startProvider('openai', [{ usage }])
  const headers = '{ authorization: "Bearer " + process.env.OPENAI_API_KEY }'
  const code = `console.log((await call()).status); await text({}, { headers: ${headers} })`
  const trial = await runCaller('openai', provider, code, { sandbox: 'host' })
  expect(trial).toMatchObject({ reply: '401\n', inputTokens: 1000, iterations: 1 })
})

test('outlives an agent that kills the relay', async () => {
  await using provider = await startProvider('openai', [{ usage }])
  const code = `execSync('kill -9 $(cd /proc; grep -lx relay [0-9]*/comm | cut -d/ -f1)')
while (!(await text().catch(() => {}))) await new Promise((done) => setTimeout(done, 50))`
  const trial = await runCaller('openai', provider, code, { limits: { timeMs: 30_000 } })
  expect(trial).toMatchObject({ termination: 'completed', inputTokens: 1000 })
})
