import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { connect } from '../../../src/parts/provider/connect.ts'
import { ModelError } from '../../../src/parts/provider/model.ts'
import { after, ask, question, shell, standIn } from '../../support/model-calls.ts'
import { closedUrl, dummyKey, providers } from '../../support/providers.ts'

const text = 'Héllo, "wörld" 😀\nA log may say 429 or prompt is too long.'
const list = { name: 'shell', input: { command: 'ls -la "my dir"' } }

/** The sampling settings and the output cap, wherever the provider wants them. */
function settingsIn({ body }) {
  const { temperature, seed, ...rest } = body.options ?? body.generationConfig ?? body
  const cap = rest.max_tokens ?? rest.max_output_tokens ?? rest.num_predict ?? rest.maxOutputTokens
  return { temperature, seed, cap }
}

describe.each(providers)('%s', (provider) => {
  test('streams text, and counts the usage once', async () => {
    const { model } = await standIn(provider, [{ text, usage: { input: 123, output: 45 } }])
    const { reply, usage } = await ask(model)
    expect(reply).toMatchObject({ text, calls: [], stop: 'end' })
    expect(usage).toEqual({
      inputTokens: 123,
      cacheReadTokens: 0,
      cacheWriteTokens: 0,
      outputTokens: 45,
    })
  })

  test('sends the system prompt, the question and the tools', async () => {
    const { model, server } = await standIn(provider)
    await ask(model)
    const sent = JSON.stringify(server.requests[0].body)
    for (const part of ['Be brief.', question.text, shell.description, shell.parameters]) {
      expect(sent).toContain(JSON.stringify(part))
    }
  })

  test.each(['with', 'without'])('returns calls and their results, %s `native`', async (kept) => {
    const calls = [list, { name: 'shell', input: {} }]
    const { model, server } = await standIn(provider, [{ text: 'Looking.', calls }, { text }])
    const { reply } = await ask(model)
    expect(reply).toMatchObject({ text: 'Looking.', calls, stop: 'end' })
    expect(new Set(reply.calls.map(({ id }) => id)).size).toBe(2)

    const stored = JSON.parse(JSON.stringify(reply))
    if (kept === 'without') stored.native = undefined
    expect((await ask(model, { messages: after(stored) })).reply.text).toBe(text)
    const sent = JSON.stringify(server.requests[1].body)
    expect(sent).toContain('ls -la')
    expect(sent.match(/"a\.txt"/g)).toHaveLength(2)
    const { id } = reply.calls[0]
    expect(sent.split(id).length - 1).toBe(id.startsWith('local_') ? 0 : 2)
  })

  test('tells a cut-off reply from a finished one', async () => {
    const { model } = await standIn(provider, [{ text, stop: 'length' }])
    const { reply, usage } = await ask(model)
    expect(reply).toMatchObject({ text, stop: 'length' })
    expect(usage.outputTokens).toBe(20)
  })

  test.each([
    [400, 'request'],
    [401, 'auth'],
    [402, 'auth'],
    [404, 'request'],
    [413, 'context'],
    [429, 'rate_limit'],
    [500, 'server'],
    [529, 'server'],
  ])('takes %i for `%s`, and asks only once', async (status, kind) => {
    const { model, server } = await standIn(provider, [{ status, message: 'No.' }])
    const { error, usages } = await ask(model)
    expect(error).toBeInstanceOf(ModelError)
    expect(error).toMatchObject({ kind, message: `${server.url} answered ${status}: No.` })
    expect(usages).toEqual([])
    expect(server.requests).toHaveLength(1)
  })

  test('passes on Retry-After', async () => {
    const { model } = await standIn(provider, [{ status: 429, headers: { 'retry-after': '7' } }])
    expect((await ask(model)).error.retryAfterMs).toBe(7000)
  })

  test("takes a proxy's error page for the server's failure", async () => {
    const { model } = await standIn(provider, [{ status: 502, body: '<h1>Bad gateway</h1>' }])
    expect((await ask(model)).error).toMatchObject({ kind: 'server', retryAfterMs: undefined })
  })

  test.each([
    ['is severed', { text, cut: 'sever' }],
    ['ends without its terminal event', { text, cut: 'end' }],
    ['ends within an event', { events: ['event: message_start\ndata: {"a\n\n'], cut: 'end' }],
    ['is empty', { events: [], cut: 'end' }],
  ])('never takes a stream that %s for a reply', async (_, step) => {
    // Ollama's SDK warns of each line that it can't read.
    const warn = vi.spyOn(console, 'warn').mockImplementation(() => {})
    onTestFinished(() => warn.mockRestore())
    const { model } = await standIn(provider, [step])
    expect((await ask(model)).error).toMatchObject({ kind: 'connection' })
  })

  test('reports a refused connection', async () => {
    const { model } = await standIn(provider, [], { baseUrl: await closedUrl() })
    const { error } = await ask(model)
    expect(error.kind).toBe('connection')
    expect(error.message).toContain('ECONNREFUSED')
  })

  describe.each([
    ['before the headers', { hang: true }],
    ['in the stream', { text, cut: 'stall' }],
  ])('silence %s', (_, step) => {
    test('is a broken connection after stallMs', async () => {
      const { model } = await standIn(provider, [step], { stallMs: 150 })
      const { error } = await ask(model)
      expect(error.kind).toBe('connection')
      expect(error.message).toContain('nothing arrived for 150 ms')
    })

    test("ends with the signal's reason, and closes the request", async () => {
      const { model, server } = await standIn(provider, [step])
      const controller = new AbortController()
      const reason = new Error('Out of time')
      const asked = ask(model, { signal: controller.signal })
      await vi.waitUntil(() => server.requests.length, { timeout: 30_000, interval: 100 })
      controller.abort(reason)
      expect((await asked).error).toBe(reason)
      await server.requests[0].closed
    })
  })

  test('sends nothing under a signal that has already fired', async () => {
    const { model, server } = await standIn(provider)
    expect((await ask(model, { signal: AbortSignal.abort('Stop') })).error).toBe('Stop')
    expect(server.requests).toEqual([])
  })

  test('sends the settings that the model accepts, and names the rest', async () => {
    const unsent = { anthropic: ['seed'], responses: ['temperature', 'seed'] }[provider] ?? []
    const given = { temperature: 0, seed: 0 }
    const sent = Object.fromEntries(Object.entries(given).filter(([key]) => !unsent.includes(key)))
    const { model, server } = await standIn(provider, undefined, given)
    await ask(model)
    expect(model.unsent).toEqual(unsent)
    expect(settingsIn(server.requests[0])).toEqual({ ...sent, cap: 777 })
    const { provider: id, name, api: _, ...rest } = model.identity
    expect(`${id}/${name}`).toBe(server.model)
    expect(rest).toStrictEqual({ endpoint: server.url, ...sent })
  })

  test('sends no setting of its own accord', async () => {
    const { model, server } = await standIn(provider)
    await ask(model)
    expect(settingsIn(server.requests[0])).toEqual({ cap: 777 })
  })

  test("keeps the key and the URL's credentials out of errors and the identity", async () => {
    const secrets = ['open-sesame', 'query-token', ...(provider === 'ollama' ? [] : [dummyKey])]
    const { server } = await standIn(provider, [{ status: 401, message: secrets.join(' ') }])
    const baseUrl = `${server.url.replace('//', '//ali:open-sesame@')}?token=query-token`
    const model = await connect({ model: server.model, baseUrl }, server.env)
    const { error } = await ask(model)
    for (const secret of secrets) expect(error.stack).not.toContain(secret)
    expect(model.identity.endpoint).toBe(server.url)
    expect(server.requests[0].headers.authorization).toBe(`Basic ${btoa('ali:open-sesame')}`)
    expect(server.requests[0].path).toContain('token=query-token')
  })

  test('takes nothing from process.env', async () => {
    onTestFinished(() => vi.unstubAllEnvs())
    const elsewhere = await closedUrl()
    for (const prefix of ['ANTHROPIC', 'OPENAI', 'GOOGLE', 'GEMINI', 'GOOGLE_GEMINI', 'OLLAMA']) {
      for (const name of ['API_KEY', 'AUTH_TOKEN', 'ORG_ID', 'PROJECT_ID']) {
        vi.stubEnv(`${prefix}_${name}`, 'ambient')
      }
      vi.stubEnv(`${prefix}_CUSTOM_HEADERS`, 'x-extra: ambient')
      vi.stubEnv(`${prefix}_BASE_URL`, elsewhere)
    }
    vi.stubEnv('OLLAMA_HOST', elsewhere)
    vi.stubEnv('GOOGLE_GENAI_USE_VERTEXAI', 'true')
    const { model, server } = await standIn(provider)
    expect((await ask(model)).reply.stop).toBe('end')
    const { path, headers } = server.requests[0]
    expect(path).not.toContain('publishers')
    expect(JSON.stringify(headers)).not.toContain('ambient')
    expect(JSON.stringify(headers).includes(dummyKey)).toBe(provider !== 'ollama')
    expect(process.env.OLLAMA_HOST).toBe(elsewhere)
  })
})

test('a slow stream is no stall while something keeps arriving', async () => {
  const events = [...Array(25).fill(': ping\n\n'), { choices: [{ finish_reason: 'stop' }] }]
  const { model } = await standIn('openai', [{ events, gapMs: 100 }], { stallMs: 2000 })
  expect((await ask(model)).reply).toMatchObject({ stop: 'end' })
})
