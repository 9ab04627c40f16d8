// What programs, providers and sandboxes send.

import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Readable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { staysInside } from '../../../src/base/files/paths.ts'
import { packTree, unpackTree } from '../../../src/base/files/tar.ts'
import { fileEntry, parentsOf } from '../../../src/base/files/tree.ts'
import { Lines } from '../../../src/base/lines.ts'
import { AGENT_TERMINATIONS } from '../../../src/data/record.ts'
import { ClaudeReader } from '../../../src/parts/agent/cli/claude.ts'
import { CodexReader } from '../../../src/parts/agent/cli/codex.ts'
import { TranscriptWriter } from '../../../src/parts/agent/cli/events.ts'
import { readReply } from '../../../src/parts/agent/openclaw/reply.ts'
import { Transcript } from '../../../src/parts/agent/openclaw/transcript.ts'
import { Meter } from '../../../src/parts/gateway/meter.ts'
import { chat, gemini, messages, ollama, responses } from '../../../src/parts/provider/wires.ts'
import { Marks } from '../../../src/parts/sandbox/marks.ts'
import { repository } from '../../support/folders.ts'
import { chunksOf, cutPoints, mutated, seeded, textOf } from '../../support/fuzz.ts'

const captured = (name) => readFileSync(join(repository, 'fixtures/agents', name), 'utf8')
const eventsIn = (name) =>
  captured(name)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
const ENDINGS = [undefined, ...AGENT_TERMINATIONS]
const log = {
  record: (event) => expect(event.text ?? event.id).toBeTypeOf('string'),
  report: (totals) => expect(Object.values(totals).every(Number.isInteger)).toBe(true),
}

test.for([
  ['claude-success.jsonl', ClaudeReader],
  ['codex-success.jsonl', CodexReader],
])('any change to %s ends as one of the agent’s own endings', ([name, Reader]) => {
  const property = fc.property(mutated(eventsIn(name)), (events) => {
    const reader = new Reader(log)
    for (const event of [events].flat()) reader.see(event)
    expect(ENDINGS).toContain(reader.outcome({ code: 0, stderr: '' }).termination)
  })
  fc.assert(property, seeded(300))
})

test('any change to OpenClaw’s reply or transcript gives an ending, and sound usage', () => {
  const reply = mutated(JSON.parse(captured('openclaw/9.6-gateway-ok.stdout.json')))
  const events = mutated(eventsIn('openclaw/9.6-transcript_events.jsonl'))
  const property = fc.property(reply, events, (document, all) => {
    const { ending, usage = {} } = readReply({
      code: 0,
      stdout: JSON.stringify(document),
      stderr: '',
    })
    const transcript = new Transcript(new TranscriptWriter(log))
    for (const event of [all].flat()) transcript.see(event)
    expect(ENDINGS).toContain(ending.termination)
    for (const count of [usage, ...transcript.calls].flatMap(Object.values))
      expect(count).toBeGreaterThanOrEqual(0)
  })
  fc.assert(property, seeded(200))
})

const tokens = { input_tokens: 9, output_tokens: 2, cache_read_input_tokens: 1 }
const wires = { chat, gemini, messages, ollama, responses }
const REPLIES = {
  messages: [
    { type: 'message_start', message: { usage: tokens } },
    { type: 'message_delta', usage: tokens },
    { type: 'error', error: { type: 'api_error', message: 'x' } },
  ],
  chat: [
    { choices: [{ finish_reason: 'stop' }] },
    {
      choices: [],
      usage: {
        prompt_tokens: 9,
        completion_tokens: 2,
        prompt_tokens_details: { cached_tokens: 1 },
      },
    },
  ],
  responses: [
    {
      type: 'response.completed',
      response: { usage: { ...tokens, input_tokens_details: { cached_tokens: 1 } } },
    },
    { type: 'response.failed', response: { error: { code: 'server_error', message: 'x' } } },
  ],
  ollama: [{ done: true, prompt_eval_count: 9, eval_count: 2 }, { error: 'x' }],
  gemini: [
    {
      candidates: [{ finishReason: 'STOP' }],
      usageMetadata: { promptTokenCount: 9, candidatesTokenCount: 2 },
    },
  ],
}

test.for(Object.keys(REPLIES))(
  'the %s meter passes on every byte, and no unsound count',
  async (wire) => {
    const property = fc.asyncProperty(mutated(REPLIES[wire]), cutPoints, async (events, points) => {
      const bytes = Buffer.from(
        [events]
          .flat()
          .map((one) => `data: ${JSON.stringify(one)}\n\n`)
          .join(''),
      )
      const counts = []
      const meter = new Meter(wires[wire], (usage) => counts.push(...Object.values(usage)))
      expect(String(await buffer(meter.stream(chunksOf(bytes, points), false)))).toBe(String(bytes))
      for (const count of counts) expect(count).toBeGreaterThanOrEqual(0)
    })
    await fc.assert(property, seeded(300))
  },
)

test('lines and marks are the same wherever a stream is cut', () => {
  const property = fc.property(textOf(['§', '§mark', 'ma', '語']), cutPoints, (text, points) => {
    const [lines, bytes, values] = [[], [], []]
    const cutter = new Lines((line) => lines.push(line))
    const marks = new Marks(
      '§mark',
      (chunk) => bytes.push(chunk),
      (value) => values.push(value),
    )
    for (const chunk of chunksOf(Buffer.from(`${text}\n`), points)) {
      cutter.add(chunk)
      marks.add(chunk)
    }
    marks.flush()
    const marked = /§mark[^\n]*\n/g
    expect(lines).toEqual(text.split('\n'))
    expect(String(Buffer.concat(bytes))).toBe(`${text}\n`.replace(marked, ''))
    expect(values).toHaveLength(`${text}\n`.match(marked)?.length ?? 0)
  })
  fc.assert(property, seeded())
})

test('no archive gives a path that leads outside, or through a link or file', async () => {
  const name = fc
    .array(fc.constantFrom('a', 'b', '..', '.', '', '語'), { minLength: 1, maxLength: 4 })
    .map((parts) => parts.join('/'))
    .filter(Boolean)
  const entry = fc.constantFrom(fileEntry('x'), { type: 'folder' }, { type: 'link', target: '/' })
  const property = fc.asyncProperty(
    fc.array(fc.tuple(name, entry)),
    cutPoints,
    async (entries, points) => {
      const archive = await buffer(packTree(new Map(entries)))
      const tree = await unpackTree(Readable.from(chunksOf(archive, points)))
      for (const path of tree.keys()) {
        expect(staysInside(path)).toBe(true)
        expect([...parentsOf(path)].filter((parent) => tree.has(parent))).toEqual([])
      }
    },
  )
  await fc.assert(property, seeded(300))
})
