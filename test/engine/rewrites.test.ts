import { expect, test } from 'vitest'
import { restyle } from '../../src/vitest/worker/restyle.ts'
import { runArms } from '../support/engine.ts'
import { folder } from '../support/folders.ts'
import { field } from '../support/project.ts'
import { startProvider } from '../support/providers.ts'

const SPEC = 'Write the answer to `answer.txt`. If it is empty, use `fallback_value`.\n'
const project = (files) => folder({ 'tasks/answer/spec.md': SPEC, ...files })
const arm = (prompt, more) => ({ agent: { kind: 'command', run: 'cat' }, n: 2, prompt, ...more })
const varied = (_, index) => ({ text: `Please fill ⟦1⟧, or else use ⟦2⟧${'!'.repeat(index + 1)}` })

test('rewrites once a trial or once an arm, off the agent’s clock and bill, and never twice', async () => {
  await using server = await startProvider('anthropic', varied)
  const root = project()
  const [{ model }, env] = [server, { env: server.env }]
  const arms = {
    each: arm(restyle('polite', { model })),
    one: arm(restyle('polite-tone', { model, per: 'arm' })),
  }
  const first = await runArms(root, arms, env)
  expect(server.requests).toHaveLength(3)
  expect(field(first.arms.each, 'reply')).toEqual(field(first.arms.each, 'prompt'))
  const [trial] = first.arms.each.trials
  expect(trial).toMatchObject({ spec: SPEC, inputTokens: null, costUsd: null })
  expect(trial.netMs).toBe(trial.transformMs + trial.agentMs)
  expect(trial.transformMs).toBeGreaterThan(0)
  expect(trial.states.map(({ state }) => state).join()).toContain('transforming,sandbox_prep')
  expect(first.prompts).toMatchObject([
    { arm: 'each', distinct: 2, terms: { kept: 2, total: 2 }, spend: { inputTokens: 200 } },
    { arm: 'one', distinct: 1, trials: 2, spend: { inputTokens: 100 } },
  ])

  const other = { ...arms.each, agent: { kind: 'command', run: 'cat -' }, n: 3 }
  const second = await runArms(root, { ...arms, other }, env)
  expect(server.requests).toHaveLength(4)
  expect(field(second.arms.other, 'prompt').slice(0, 2)).toEqual(field(first.arms.each, 'prompt'))

  await runArms(root, arms, { env: { ...server.env, TRIALS_REUSE: 'never' } })
  expect(server.requests).toHaveLength(7)
})

test('ends as transform_error with no agent started, keeps the spend, and tries again later', async () => {
  await using server = await startProvider('anthropic', (body, index) =>
    index < 9 ? { text: 'Please fill ⟦1⟧ with the answer.' } : varied(body, index),
  )
  const [root, env] = [project(), { env: server.env }]
  const arms = { a: arm(restyle('polite', { model: server.model }), { n: 1 }) }
  const failed = await runArms(root, arms, env)
  expect(failed.arms.a).toMatchObject({ counted: 0, errors: { transform_error: 3 } })
  expect(failed.arms.a.trials).toMatchObject([
    {
      termination: 'transform_error',
      prompt: '',
      reply: null,
      detail: expect.stringContaining('Lost: ⟦2:fallback_value⟧'),
    },
  ])
  expect(new Set(server.requests.map(({ body }) => body.system)).size).toBe(9)
  const { prompts } = await runArms(root, arms, env)
  expect(prompts).toMatchObject([{ trials: 1, spend: { inputTokens: 1000 } }])
})

test('counts the rewriter against the budget', async () => {
  await using server = await startProvider('openai', varied)
  const prompt = restyle('polite', { model: server.model, price: { input: 10_000, output: 0 } })
  const env = { ...server.env, TRIALS_BUDGET_USD: '2.5' }
  const { run } = await runArms(
    project(),
    { a: { agent: { kind: 'idle' }, n: 4, prompt } },
    { env },
  )
  expect(run).toMatchObject({ complete: false, budget: { spentUsd: 2 } })
})

test('warns of arms with nearly one text, and of a rewriter that only repeats itself', async () => {
  await using server = await startProvider('openai', [varied(null, 0)])
  const root = project({ 'tasks/answer/mine.md': 'answer in answer.txt pls' })
  const { model, env } = server
  const arms = {
    a: arm(restyle('polite-tone', { model })),
    b: arm(restyle('blunt-tone', { model, per: 'arm' })),
    rules: arm(restyle('blunt')),
    mine: arm(undefined, { spec: 'mine.md' }),
  }
  const { warnings, prompts } = await runArms(root, arms, { env })
  expect(warnings.filter(({ kind }) => /prompt/.test(kind)).map(({ message }) => message)).toEqual([
    expect.stringContaining('a and b got nearly the same text (100% alike)'),
    expect.stringContaining('All rewrites of a came out the same'),
  ])
  expect(prompts.slice(2)).toMatchObject([
    { length: 'Write answer to `answer.txt`'.length / SPEC.trim().length, spend: null },
    { arm: 'mine', terms: { kept: 1, total: 2 } },
  ])
})

test('runs no new trial for an edit to what the style drops', async () => {
  const [before, after] = [
    project(),
    project({ 'tasks/answer/spec.md': SPEC.replace('empty', 'blank') }),
  ]
  const arms = { polite: arm(restyle('polite')), blunt: arm(restyle('blunt')) }
  const options = { store: folder() }
  await runArms(before, arms, { options })
  expect((await runArms(after, arms, { options })).arms).toMatchObject({
    polite: { reused: 0 },
    blunt: { reused: 2 },
  })
})

test.for([
  [restyle('polit'), 'Did you mean "polite"? For a style of your own'],
  [restyle({ instructions: 'Shout.' }), 'A style of your own needs one'],
  [restyle('blunt', { temperature: 0 }), 'temperature needs one'],
  [restyle('blunt', { model: 'openai/x', sead: 1 }), 'Did you mean "seed"?'],
  [
    restyle('blunt', { model: 'openai/x' }),
    'its rewriter is openai/x, but OPENAI_API_KEY is not set',
  ],
  [
    restyle('blunt'),
    'requires the term "absent", which spec.md does not have',
    'requiredTerms: [absent]',
  ],
])('refuses %j before any trial', async ([prompt, message, yaml = '']) => {
  const root = project({ 'tasks/answer/task.yaml': yaml })
  await expect(runArms(root, { a: arm(prompt) })).rejects.toThrow(message)
})
