import { expect, test } from 'vitest'
import { ask, standIn } from '../../support/model-calls.ts'
import { wires } from '../../support/provider-wires.ts'

const failure = async (provider, step) => (await ask((await standIn(provider, [step])).model)).error

test.each([
  ['anthropic', 400, 'prompt is too long: 200001 tokens > 200000 maximum', 'context'],
  ['anthropic', 400, 'Your credit balance is too low to access the Anthropic API.', 'auth'],
  ['openai', 400, "This model's maximum context length is 4096 tokens.", 'context'],
  ['openai', 500, 'context deadline exceeded', 'server'],
  ['openai', 500, 'EOF', 'server'],
  ['openai', 500, 'XML syntax error on line 3: unexpected EOF', 'output'],
  ['gemini', 400, 'The input token count (9) exceeds the maximum number of tokens', 'context'],
  ['gemini', 429, 'You exceeded your current quota, please check your billing.', 'rate_limit'],
  ['gemini', 429, 'Your prepayment credits are depleted.', 'auth'],
  ['ollama', 500, "error parsing tool call: raw='429 prompt is too long', err=EOF", 'output'],
  ['ollama', 500, 'failed to parse JSON: unexpected end of JSON input', 'output'],
  ['ollama', 500, "invalid character ']' after object key:value pair", 'output'],
  ['ollama', 500, 'EOF', 'output'],
  ['ollama', 500, 'an error was encountered while running the model: unexpected EOF', 'server'],
  ['ollama', 400, "invalid character 'x' looking for beginning of value", 'request'],
])('%s: %i "%s" is `%s`', async (provider, status, message, kind) => {
  expect((await failure(provider, { status, message })).kind).toBe(kind)
})

test.each([
  ['anthropic', 429, { details: { error_code: 'enforced_spend_limit_reached' } }, 'auth'],
  ['openai', 429, { code: 'insufficient_quota' }, 'auth'],
  ['openai', 400, { code: 'context_length_exceeded' }, 'context'],
  ['openai', 400, { code: 'tool_use_failed' }, 'output'],
  ['gemini', 400, { details: [{ reason: 'API_KEY_INVALID' }] }, 'auth'],
])('%s: %i %j is `%s`', async (provider, status, fields, kind) => {
  const body = wires[provider].error(status, 'No.')
  Object.assign(body.error, fields)
  expect((await failure(provider, { status, body })).kind).toBe(kind)
})

const failed = (code) => ({
  type: 'response.failed',
  response: { error: { code, message: 'No.' } },
})

test.each([
  ['anthropic', { type: 'error', error: { type: 'overloaded_error', message: 'No.' } }, 'server'],
  ['anthropic', wires.anthropic.error(429, 'No.'), 'rate_limit'],
  ['anthropic', wires.anthropic.error(400, 'No.'), 'request'],
  ['openai', wires.openai.error(500, 'No.'), 'server'],
  ['openai', { error: { code: 429, message: 'No.' } }, 'rate_limit'],
  ['openai', { error: 'No.' }, 'server'],
  ['responses', { type: 'error', code: 'rate_limit_exceeded', message: 'No.' }, 'rate_limit'],
  ['responses', failed('context_length_exceeded'), 'context'],
  ['responses', failed('invalid_prompt'), 'output'],
  ['responses', failed('server_error'), 'server'],
  ['gemini', wires.gemini.error(429, 'No.'), 'rate_limit'],
  ['gemini', wires.gemini.error(503, 'No.'), 'server'],
  ['ollama', { error: 'No.' }, 'server'],
  ['ollama', { error: 'XML syntax error on line 1: No.' }, 'output'],
])('%s: %j inside a stream is `%s`', async (provider, event, kind) => {
  const error = await failure(provider, { events: [event] })
  expect(error).toMatchObject({ kind, message: expect.stringMatching(/: No\.$/) })
})

test('reads every way of saying when to retry', async () => {
  const wait = async (provider, step) =>
    (await failure(provider, { status: 429, ...step })).retryAfterMs
  const date = (ms) => ({ headers: { 'retry-after': new Date(Date.now() + ms).toUTCString() } })
  expect(await wait('openai', { headers: { 'retry-after-ms': '250', 'retry-after': '1' } })).toBe(
    250,
  )
  expect(await wait('openai', date(3_600_000))).toBeGreaterThan(3_000_000)
  expect(await wait('openai', date(-5000))).toBe(0)
  expect(await wait('openai', { headers: { 'retry-after': 'soon' } })).toBeUndefined()
  const body = { error: { code: 429, details: [{}, { retryDelay: '1.5s' }] } }
  expect(await wait('gemini', { body })).toBe(1500)
})

test('shortens a long error', async () => {
  const { message } = await failure('openai', { status: 502, body: 'x'.repeat(100_000) })
  expect(message).toHaveLength(2001)
})
