import { expect, onTestFinished, test, vi } from 'vitest'
import { SetupError } from '../../../src/base/errors.ts'
import { ollamaAdapter } from '../../../src/parts/provider/adapters/ollama.ts'
import { connect } from '../../../src/parts/provider/connect.ts'
import { ask, standIn } from '../../support/model-calls.ts'

const identity = async (settings, env = {}) => (await connect(settings, env)).identity

test('keeps slashes and colons in the name', async () => {
  expect(await identity({ model: 'ollama/hf.co/a/b:Q4', contextTokens: 8192 })).toEqual({
    provider: 'ollama',
    name: 'hf.co/a/b:Q4',
    endpoint: 'http://127.0.0.1:11434',
    contextTokens: 8192,
  })
})

test.each([
  [{ model: 'antropic/x' }, 'there is no provider "antropic". Did you mean "anthropic"?'],
  [{ model: 'google/x' }, 'Did you mean "gemini"?'],
  [{ model: 'constructor/x' }, 'there is no provider "constructor"'],
  [{ model: 'gpt-4.1' }, '"gpt-4.1" is not of the form provider/name'],
  [{ model: 'openai/' }, 'is not of the form provider/name'],
  [{ model: 'openai/x', contextTokens: 1 }, 'only Ollama lets a request set contextTokens'],
  [{ model: 'openai/x', baseUrl: 'localhost:80' }, 'baseUrl is "localhost:80", which is not'],
  [{ model: 'openai/x', baseUrl: 'ftp://a:secret@b?key=secret' }, 'baseUrl is "ftp://b", which'],
  [{ model: 'ollama/x', baseUrl: 'localhost:port' }, 'which is not an http or https URL'],
  [{ model: 'gemini/x' }, 'GOOGLE_GEMINI_BASE_URL is "nonsense"'],
])('refuses %j', async (settings, message) => {
  const error = await connect(settings, { GOOGLE_GEMINI_BASE_URL: 'nonsense' }).catch((e) => e)
  expect(error).toBeInstanceOf(SetupError)
  expect(error.message).toContain(message)
})

test.each([
  ['', 'http://127.0.0.1:11434'],
  ['0.0.0.0', 'http://127.0.0.1:11434'],
  ['0.0.0.0:8080', 'http://127.0.0.1:8080'],
  ['http://0.0.0.0:11434/', 'http://127.0.0.1:11434'],
  [':8080', 'http://127.0.0.1:8080'],
  ['gpu', 'http://gpu:11434'],
  ['gpu:80', 'http://gpu'],
  [' "gpu:8080" ', 'http://gpu:8080'],
  ['gpu/ollama/', 'http://gpu:11434/ollama'],
  ['http://gpu', 'http://gpu'],
  ['https://me:secret@gpu/ollama', 'https://gpu/ollama'],
  ['http://localhost:11434/v1', 'http://localhost:11434'],
  ['::', 'http://[::1]:11434'],
  ['::1', 'http://[::1]:11434'],
  ['[::1]', 'http://[::1]:11434'],
  ['[::]:8080', 'http://[::1]:8080'],
])('reads OLLAMA_HOST=%s as %s', async (OLLAMA_HOST, endpoint) => {
  expect(await identity({ model: 'ollama/x' }, { OLLAMA_HOST })).toMatchObject({ endpoint })
})

test('prefers baseUrl to the variable, and that to the default', async () => {
  const model = 'anthropic/x'
  const env = { ANTHROPIC_BASE_URL: 'http://localhost:1/' }
  expect((await identity({ model })).endpoint).toBe('https://api.anthropic.com')
  expect((await identity({ model }, env)).endpoint).toBe('http://localhost:1')
  const baseUrl = 'http://localhost:2/v1/'
  expect((await identity({ model, baseUrl }, env)).endpoint).toBe('http://localhost:2')
})

test('makes no request, and has the same identity whatever the key', async () => {
  const { model, server } = await standIn('gemini')
  expect(await identity({ model: server.model, baseUrl: server.url })).toEqual(model.identity)
  expect([...server.requests, ...server.lookups]).toEqual([])
})

test.each([
  [{ GOOGLE_API_KEY: ' google\n', GEMINI_API_KEY: '' }, 'google'],
  [{ GOOGLE_API_KEY: 'google', GEMINI_API_KEY: 'gemini' }, 'gemini'],
])("finds Gemini's key in %j", async (env, key) => {
  const { server } = await standIn('gemini')
  await ask(await connect({ model: server.model, baseUrl: server.url }, env))
  expect(server.requests[0].headers['x-goog-api-key']).toBe(key)
})

test("drops the key that Ollama's SDK takes from process.env for its own host", async () => {
  vi.stubEnv('OLLAMA_API_KEY', 'ambient')
  onTestFinished(() => vi.unstubAllEnvs())
  const fetch = vi.fn(async () => Response.json({}))
  await ollamaAdapter({ name: 'x', url: 'https://ollama.com' }).lookUp(fetch)
  expect(JSON.stringify(fetch.mock.calls[0])).not.toContain('ambient')
})

test.each([
  ['anthropic/claude-3-5-haiku-20241022', ['seed']],
  ['anthropic/claude-sonnet-4-20250514', ['seed']],
  ['anthropic/claude-opus-4-6', ['seed']],
  ['anthropic/claude-opus-4-7', ['temperature', 'seed']],
  ['anthropic/claude-sonnet-5', ['temperature', 'seed']],
  ['anthropic/qwen3', ['seed']],
  ['openai/gpt-4o', []],
  ['openai/gpt-oss-20b', []],
  ['openai/o3', ['temperature', 'seed']],
  ['openai/gpt-5.4', ['temperature', 'seed']],
  ['gemini/gemini-3.5-flash', []],
  ['gemini/gemini-3.5-flash-lite', ['temperature']],
  ['gemini/gemini-4-argon', ['temperature']],
  ['gemini/gemini-flash-latest', ['temperature']],
  ['gemini/gemma-4-31b-it', []],
])('%s is not sent %j', async (model, unsent) => {
  expect((await connect({ model, temperature: 0.5, seed: 1 }, {})).unsent).toEqual(unsent)
})

test.each([
  ['gpt-4.1', 'chat', 'chat'],
  ['gpt-35-turbo', 'chat', 'chat'],
  ['o4-mini', 'responses', 'chat'],
  ['gpt-5.4', 'responses', 'chat'],
  ['gpt-5-pro', 'responses', 'responses'],
  ['gpt-5.3-codex', 'responses', 'responses'],
  ['gpt-5.6-sol', 'responses', 'responses'],
  ['gpt-6-luna', 'responses', 'responses'],
])('%s uses %s at OpenAI and %s elsewhere', async (name, official, elsewhere) => {
  const model = `openai/${name}`
  expect((await identity({ model })).api).toBe(official)
  expect((await identity({ model, baseUrl: 'http://localhost:1' })).api).toBe(elsewhere)
})
