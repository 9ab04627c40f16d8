import { join } from 'node:path'
import { expect, test } from 'vitest'
import { readTree } from '../../src/base/files/disk.ts'
import { hasOllama, startOllama } from '../support/ollama.ts'
import { need } from '../support/programs.ts'
import { experiment, project, SOLVE } from '../support/project.ts'
import { dummyKey, providers, startProvider } from '../support/providers.ts'

const solve = { calls: [{ name: 'shell', input: { command: SOLVE } }] }
const done = { text: 'Done.' }
const failure = (status) => ({ status, headers: { 'retry-after': '0' } })
const stall = { text: 'Let me', cut: 'stall' }

/** By arm, what the server answers. Each arm's prompt names it. */
const SCRIPTS = {
  solves: [solve, done],
  unauthorized: [failure(401), failure(401), failure(401)],
  limited: [failure(429), solve, done],
  hiccup: [solve, failure(500), done],
  outage: [solve, ...Array(4).fill(failure(500)), solve, done],
  truncated: [solve, { text: 'Half a sent', stop: 'length' }],
  severed: [{ text: 'Half a sent', cut: 'sever' }, solve, done],
  stalled: [solve, stall],
  watched: [stall, solve, done],
  rejected: [{ status: 400, message: 'No such setting.' }],
}

test.for(providers)('drives whole trials through the SDK for %s', async (provider) => {
  const left = structuredClone(SCRIPTS)
  const next = (body) => left[/case:(\w+)/.exec(JSON.stringify(body))[1]].shift()
  await using server = await startProvider(provider, next)
  const bench = project({
    'a.exp.ts': experiment(`trial.each(${JSON.stringify(Object.keys(SCRIPTS))})('%s', (name) => ({
      task, n: 1, prompt: 'case:' + name,
      agent: builtin({
        model: '${server.model}',
        price: { input: 10_000, output: 50_000 },
        stallMs: name === 'watched' ? 2000 : undefined,
      }),
      limits: { timeMs: name === 'stalled' ? 3000 : 60_000 },
    }))`),
  })
  const { arms, said } = await bench.run({ env: server.env, code: 1 })
  const trials = Object.fromEntries(Object.values(arms).map((arm) => [arm.name, arm.trials[0]]))
  const solved = { termination: 'completed', testsPassed: true, reply: 'Done.' }
  expect(trials).toMatchObject({
    solves: {
      ...solved,
      attempts: 1,
      inputTokens: 200,
      outputTokens: 40,
      costUsd: 4,
      iterations: 2,
      toolCalls: 1,
      spendIncomplete: false,
    },
    unauthorized: { termination: 'provider_error', attempts: 3, testsPassed: null, costUsd: null },
    limited: { ...solved, attempts: 2, costUsd: 4, discarded: [{ termination: 'provider_error' }] },
    hiccup: { ...solved, attempts: 1, providerRetries: 1, iterations: 2 },
    outage: { ...solved, attempts: 2, costUsd: 6, iterations: 2 },
    truncated: { termination: 'max_tokens', attempts: 1, testsPassed: true, costUsd: 4 },
    severed: { ...solved, attempts: 2, spendIncomplete: true },
    stalled: { termination: 'timeout', attempts: 1, testsPassed: true, spendIncomplete: true },
    watched: { ...solved, attempts: 2 },
    rejected: { termination: 'provider_error', attempts: 1 },
  })
  expect(trials.stalled.inputTokens).toBeGreaterThanOrEqual(100)
  expect(Object.values(left).flat()).toEqual([])
  expect(said).toContain("The first request was rejected; check the agent's settings.")
  expect(said).not.toMatch(/scripted/i)
  const stored = [...readTree(join(bench.root, '.trials'))]
  expect(stored.filter(([, { bytes }]) => bytes?.includes(dummyKey))).toEqual([])
})

test('keeps time spent waiting out a provider off the agent’s clock', async () => {
  const wait = { status: 429, headers: { 'retry-after': '4' } }
  await using server = await startProvider('anthropic', [solve, wait, done])
  const { arms, said } = await project({
    'a.exp.ts': experiment(`trial('a', {
      task, n: 1, limits: { timeMs: 3000 },
      agent: builtin({ model: 'anthropic/claude-sonnet-4-6', seed: 1 }),
    })`),
  }).run({ env: server.env })
  // 200 tokens in at $3 a million, and 40 out at $15.
  expect(arms.a.trials).toMatchObject([
    { termination: 'completed', costUsd: expect.closeTo(0.0012, 9) },
  ])
  expect(said).toContain('1 provider error waited out')
  expect(said).toContain('does not accept seed, so it is not sent')
})

test('drives whole trials on a real Ollama', async (context) => {
  need(context, 'ollama', hasOllama)
  await using ollama = await startOllama()
  const finishes = await ollama.create('finishes', { words: ['Done.'], once: true })
  const arm = (name, options) =>
    `trial('${name}', { task, n: 1, agent: builtin(${JSON.stringify({ baseUrl: ollama.url, ...options })}) })\n`
  const bench = project({
    'a.exp.ts': experiment(
      arm('finishes', { model: finishes, contextTokens: 2048, temperature: 0 }) +
        arm('rambles', { model: ollama.model, contextTokens: 2048, maxOutputTokens: 12, seed: 1 }) +
        arm('cramped', { model: ollama.model, contextTokens: 256 }),
    ),
  })
  const { arms } = await bench.run()
  expect(arms.finishes.trials).toMatchObject([{ termination: 'completed', reply: 'Done.' }])
  expect(arms.rambles.trials).toMatchObject([
    { termination: 'max_tokens', outputTokens: 12, costUsd: null },
  ])
  expect(arms.cramped.trials).toMatchObject([{ termination: 'max_tokens', attempts: 1 }])

  bench.write({ 'a.exp.ts': experiment(arm('absent', { model: 'ollama/absent' })) })
  expect((await bench.bench()).said).toMatch(/ollama pull absent.*No trial was started/)
})
