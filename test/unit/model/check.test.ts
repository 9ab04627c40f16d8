import { describe, expect, test } from 'vitest'
import { SetupError } from '../../../src/base/errors.ts'
import { connect } from '../../../src/parts/provider/connect.ts'
import { ask, officialStandIn, standIn } from '../../support/model-calls.ts'
import { wires } from '../../support/provider-wires.ts'
import { closedUrl, dummyKey } from '../../support/providers.ts'

async function refusal(model) {
  const error = await model.check().catch((error) => error)
  expect(error).toBeInstanceOf(SetupError)
  return error.message
}

const failing = (provider, status, message = 'No.') => ({
  lookup: { status, body: wires[provider].error(status, message) },
})

describe.each(['anthropic', 'openai', 'gemini'])('the key for %s', (provider) => {
  const { keyVariable } = wires[provider]

  test('is needed, even where the endpoint may not want one', async () => {
    const { server } = await standIn(provider)
    const model = await connect({ model: server.model, baseUrl: server.url }, {})
    expect(await refusal(model)).toBe(
      `${keyVariable} is not set. Export it in the shell that runs Vitest. If ${server.url} needs no key, set it to any value.`,
    )
    expect((await ask(model)).error.kind).toBe('auth')
    expect([...server.requests, ...server.lookups]).toEqual([])
  })

  test('must fit in a header', async () => {
    const { server } = await standIn(provider)
    const model = await connect({ model: server.model }, { ...server.env, [keyVariable]: 'a\nb' })
    expect(await refusal(model)).toContain(`${keyVariable} holds a line break`)
  })

  test("is refused for certain by the provider's own host", async () => {
    const { model, server } = await officialStandIn(provider, [], failing(provider, 401, dummyKey))
    expect(await refusal(model)).toBe(
      `${server.url} refuses ${keyVariable} ([redacted]). Export a working key.`,
    )
  })
})

describe.each(['anthropic', 'openai', 'ollama', 'gemini'])('%s', (provider) => {
  test('passes on a model that exists, and spends nothing', async () => {
    const { model, server } = await standIn(provider, [], { lookup: { body: {} } })
    await model.check()
    expect(server.lookups).toHaveLength(1)
    expect(server.requests).toEqual([])
  })

  test('fails where nothing listens', async () => {
    const baseUrl = await closedUrl()
    const message = await refusal((await standIn(provider, [], { baseUrl })).model)
    expect(message).toContain(`${baseUrl} can't be reached (connect ECONNREFUSED`)
    expect(message.includes('`ollama serve`')).toBe(provider === 'ollama')
  })

  test.each([401, 403, 404, 429, 500])('passes on a gateway that answers %i', async (status) => {
    const options = failing(provider, status, `No route /models/${wires[provider].model}`)
    await (await standIn(provider, [], options)).model.check()
  })

  test.each([404, 200])('passes on a page with status %i', async (status) => {
    const lookup = { status, body: `model ${wires[provider].model} not found` }
    await (await standIn(provider, [], { lookup })).model.check()
  })
})

test.each([
  ['anthropic', wires.anthropic.error(404, 'model: nope')],
  ['openai', { error: { message: 'It does not exist.', code: 'model_not_found' } }],
  ['ollama', { error: "model 'nope' not found" }],
  ['gemini', wires.gemini.error(404, 'Model is not found: models/nope for api version v1beta')],
])('fails when %s says that the model does not exist', async (provider, body) => {
  const options = { model: `${provider}/nope`, lookup: { status: 404, body } }
  expect(await refusal((await standIn(provider, [], options)).model)).toContain('no model "nope"')
})

test('passes on a key that may not list models', async () => {
  const options = failing('openai', 403, 'Missing scopes: api.model.read.')
  await (await officialStandIn('openai', [], options)).model.check()
})

test('gives up on a lookup that never answers', async () => {
  await (await standIn('ollama', [], { lookup: { hang: true } })).model.check()
})
