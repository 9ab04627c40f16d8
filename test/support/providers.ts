import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { LLMock } from '@copilotkit/aimock'
import { wires } from './provider-wires.ts'

/** One per wire format. `responses` is OpenAI's Responses API. */
export const providers = Object.keys(wires)

export const dummyKey = 'dummy-key-0123456789'

/**
 * Starts a loopback stand-in for a provider. aimock writes the replies; a server in front of it
 * records each request as sent, and adds the failures that aimock lacks.
 *
 * `script` is a list with one step per model call, the last of which repeats, or a function
 * `(body, index) => step`. A step is one of:
 * - `{ text, calls: [{ name, input }], usage: { input, output }, stop: 'length' }`, all optional.
 *   `cut: 'sever' | 'stall' | 'end'` withholds the terminal event, then breaks the connection,
 *   holds it open or ends it cleanly. `gapMs` is a pause before each event.
 * - `{ status, message, headers, body }`: an HTTP error, in the provider's shape unless `body` is given.
 * - `{ events }`: a stream of exactly these events. Takes `cut` too, which then withholds nothing.
 * - `{ hang: true }`: no headers, ever.
 *
 * `lookup` is the `{ status, body }` or `{ hang: true }` for every other route: a plain 404 by default.
 */
export async function startProvider(provider, script = [{ text: 'Done.' }], { lookup } = {}) {
  const wire = wires[provider]
  const mock = new LLMock({ host: '127.0.0.1', port: 0, chunkSize: 8 })
  await mock.start()
  const requests = []
  const lookups = []

  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => undefined)
    const closed = new Promise((resolve) => response.on('close', resolve))
    const seen = { path: request.url, headers: request.headers, body, closed }
    if (!wire.route.test(request.url)) {
      lookups.push(seen)
      if (!lookup?.hang) answer(response, lookup ?? { status: 404, body: 'Not found' })
      return
    }
    const index = requests.push(seen) - 1
    const step = Array.isArray(script) ? (script[index] ?? script.at(-1)) : script(body, index)
    if (step.hang) return
    if (step.status) {
      const message = step.message ?? `The stand-in answers ${step.status}.`
      answer(response, { body: wire.error(step.status, message), ...step })
    } else {
      await stream(response, wire, step.events ?? (await eventsOf(mock, wire, step, seen)), step)
    }
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const url = `http://127.0.0.1:${server.address().port}${wire.base}`

  return {
    url,
    model: wire.model,
    /** All that `connect` or a child process needs to reach the stand-in. */
    env: { [wire.urlVariable]: url, ...(wire.keyVariable && { [wire.keyVariable]: dummyKey }) },
    /** The model calls so far: `{ path, headers, body, closed }`. */
    requests,
    lookups,
    async [Symbol.asyncDispose]() {
      server.closeAllConnections()
      await Promise.all([once(server.close(), 'close'), mock.stop()])
    },
  }
}

/** A loopback URL where nothing listens. */
export async function closedUrl() {
  const server = createServer()
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = server.address()
  await once(server.close(), 'close')
  return `http://127.0.0.1:${port}`
}

function answer(response, { status = 200, headers, body }) {
  const plain = typeof body === 'string'
  response.writeHead(status, {
    'content-type': plain ? 'text/plain' : 'application/json',
    ...headers,
  })
  response.end(plain ? body : JSON.stringify(body))
}

async function eventsOf(mock, wire, step, { path, body }) {
  const { text, calls = [], usage = { input: 100, output: 20 }, stop, cut } = step
  const toolCalls = calls.map(({ name, input }) => ({ name, arguments: JSON.stringify(input) }))
  const context = String(mock.getFixtures().length)
  mock.addFixture({
    match: { context },
    response: {
      ...((text || !calls.length) && { content: text ?? 'Done.' }),
      ...(calls.length && { toolCalls }),
      finishReason: stop,
      usage: wire.usage(usage),
    },
  })
  const reply = await fetch(mock.url + path, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'x-aimock-context': context },
    body: JSON.stringify(body),
  })
  if (!reply.ok) throw new Error(`aimock refused the request: ${await reply.text()}`)
  const lines = (await reply.text()).match(/(?<=^(data: )?)\{.*/gm)
  const events = lines.map((line) => JSON.parse(line))
  wire.amend?.(events.at(-1), usage, stop)
  return cut ? events.slice(0, events.findIndex(wire.ends)) : events
}

async function stream(response, wire, events, { cut, gapMs }) {
  response.writeHead(200, { 'content-type': wire.contentType }).flushHeaders()
  for (const event of events) {
    if (gapMs) await new Promise((resolve) => setTimeout(resolve, gapMs))
    const frame = typeof event === 'string' ? event : wire.frame(event)
    await new Promise((resolve) => response.write(frame, resolve))
  }
  if (cut === 'sever') response.socket?.end()
  else if (cut !== 'stall') response.end(cut ? '' : wire.trailer)
}
