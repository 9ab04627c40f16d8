import { expect, test } from 'vitest'
import { priceOfCalls, pricer } from '../../../src/parts/provider/price.ts'
import { anthropicCounter } from '../../../src/parts/provider/usage.ts'

const usage = (inputTokens, outputTokens, cacheReadTokens = 0, cacheWriteTokens = 0) => ({
  inputTokens,
  outputTokens,
  cacheReadTokens,
  cacheWriteTokens,
})

test('prices cache reads and writes apart from the rest of the input', async () => {
  const cost = await pricer('anthropic/claude-sonnet-4-6')
  const expected = (10_000 * 3 + 60_000 * 0.3 + 30_000 * 3.75 + 1000 * 15) / 1e6
  expect(cost(usage(100_000, 1000, 60_000, 30_000))).toBeCloseTo(expected, 10)
})

test('prices a whole long call at the higher tier, cached input counting towards it', async () => {
  const cost = await pricer('gemini/gemini-2.5-pro')
  expect(cost(usage(100_000, 1000))).toBeCloseTo(0.125 + 0.01, 10)
  expect(cost(usage(300_000, 1000, 200_000))).toBeCloseTo(0.25 + 0.05 + 0.015, 10)
})

test('prices a cache write as input where it has no price of its own', async () => {
  const cost = await pricer('openai/gpt-4.1')
  expect(cost(usage(1000, 0, 0, 400))).toBeCloseTo(cost(usage(1000, 0)), 10)
})

test('copes with a server that reports more cached tokens than input', async () => {
  const cost = await pricer('openai/gpt-4.1')
  expect(cost(usage(10, 0, 1000))).toBe(cost(usage(1000, 0, 1000)))
})

test.each([
  'anthropic/claude-sonnet-4-20250514',
  'anthropic/claude-haiku-4-5-20251001',
  'anthropic/claude-3-7-sonnet-latest',
  'anthropic/claude-opus-5',
  'openai/gpt-4o-2024-05-13',
  'openai/gpt-5.3-codex',
  'openai/gpt-5.6-sol',
  'gemini/gemini-2.0-flash-001',
  'gemini/gemini-3.1-pro-preview',
  'gemini/models/gemini-2.5-flash',
])('knows %s', async (model) => {
  expect((await pricer(model))(usage(1, 1))).toBeGreaterThan(0)
})

test.each([
  'anthropic/claude-opus-4-10',
  'anthropic/claude-sonnet-4-6-turbo',
  'anthropic/gpt-4.1',
  'openai/gpt-5-nano-ultra',
  'openai/gpt-oss-20b',
  'openai/qwen3',
  'gemini/gemini-3.6-flash-lite',
  'gemini/gemma-3-27b-it',
  'ollama/gpt-4.1',
  'scripted',
])('does not guess at %s', async (model) => {
  expect(await pricer(model)).toBeNull()
})

test('prefers an override, whose cache prices default to its input price', async () => {
  const call = usage(1e6, 1e6, 500_000, 250_000)
  expect((await pricer('openai/gpt-4.1', { input: 4, output: 10 }))(call)).toBe(14)
  const price = { input: 4, output: 10, cacheRead: 0, cacheWrite: 8 }
  expect((await pricer('ollama/x', price))(call)).toBe(13)
  expect((await pricer('ollama/x', { input: 0, output: 0 }))(call)).toBe(0)
})

test('prices a write to the one-hour cache at its own rate', async () => {
  const told = []
  anthropicCounter((one) => told.push(one))({
    cache_creation_input_tokens: 200_000,
    cache_creation: { ephemeral_1h_input_tokens: 200_000 },
  })
  expect((await pricer('anthropic/claude-sonnet-4-6'))(told[0])).toBeCloseTo(1.2, 10)
  expect((await pricer('anthropic/x', { input: 3, output: 15 }))(told[0])).toBeCloseTo(1.2, 10)
})

test.for([
  ['anthropic/us.anthropic.claude-sonnet-4-6', 3.3],
  ['openai/global.anthropic.claude-sonnet-4-6', 3],
  ['anthropic/eu.anthropic.claude-haiku-4-5-20251001-v1:0', 1.1],
  ['anthropic/us.anthropic.claude-sonnet-4-6-turbo', undefined],
])('prices %s as Bedrock does', async ([model, perMillion]) => {
  const cost = (await pricer(model))?.(usage(100_000, 0))
  expect(cost && Number((cost * 10).toFixed(6))).toBe(perMillion)
})

test('prices the sum of short calls below the long-context tier', async () => {
  const cost = await pricer('gemini/gemini-2.5-pro')
  expect(priceOfCalls(cost, usage(300_000, 0), 3)).toBeCloseTo(3 * 0.125, 10)
})
