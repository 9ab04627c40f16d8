import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { routeOf } from '../../src/parts/provider/route.ts'
import { onboardingFor } from '../../src/parts/sandbox/nemoclaw/onboarding.ts'
import { runArms, runTrial } from '../support/engine.ts'
import { folder } from '../support/folders.ts'
import { standIn } from '../support/nemoclaw.ts'
import { processesWith, uniqueSleep } from '../support/processes.ts'
import { answerTask, SOLVE } from '../support/project.ts'
import { dummyKey, startProvider } from '../support/providers.ts'

const options = { sandbox: 'nemoclaw', nemoclaw: { model: 'anthropic/claude-sonnet-4-6' } }
const solver = { agent: { kind: 'command', run: SOLVE } }
const keys = { ANTHROPIC_API_KEY: dummyKey }
const run = (nemoclaw, arm = solver, env = {}) =>
  runArms(folder(answerTask()), { a: arm }, { options, env: { ...nemoclaw.env, ...keys, ...env } })

test('onboards once for each trial, off the clock, and destroys only its own', async (context) => {
  const nemoclaw = standIn(context)
  const accept = ['--non-interactive', '--yes', '--yes-i-accept-third-party-software']
  execFileSync(
    join(nemoclaw.home, 'bin/nemoclaw'),
    ['onboard', ...accept, '--name', 'vt-000000000000'],
    {
      env: { ...nemoclaw.env, NEMOCLAW_PROVIDER: 'ollama', NEMOCLAW_MODEL: 'm' },
    },
  )
  const ambient = { BRAVE_API_KEY: 'dummy', SLACK_BOT_TOKEN: 'dummy', NEMOCLAW_POLICY_TIER: 'open' }
  const { arms } = await run(nemoclaw, { ...solver, n: 2 }, ambient)

  expect(arms.a).toMatchObject({ sandbox: 'nemoclaw', rates: { succeeded: { count: 2 } } })
  for (const { netMs, agentMs, gradeMs, sandboxReused, states } of arms.a.trials) {
    expect([netMs, sandboxReused]).toEqual([agentMs + gradeMs, false])
    const [running, collecting] = states.filter(({ state }) => /running|collecting/.test(state))
    expect(agentMs).toBeLessThanOrEqual(Date.parse(collecting.at) - Date.parse(running.at) + 1)
  }
  const [, first, second, ...more] = nemoclaw.calls('onboard')
  expect(more).toEqual([])
  expect(first.args.at(-1)).not.toBe(second.args.at(-1))
  expect(first.env).toMatchObject({
    ...keys,
    NEMOCLAW_POLICY_TIER: 'restricted',
    NEMOCLAW_DISABLE_TELEMETRY: '1',
  })
  expect(Object.keys(first.env).join()).not.toMatch(/BRAVE|SLACK/)
  expect([nemoclaw.sandboxes(), nemoclaw.refusals()]).toEqual([['vt-000000000000'], []])
})

test('counts a failed onboarding against no agent, and keeps the key out of it', async (context) => {
  const nemoclaw = standIn(context, { failOnboarding: true })
  const { arms, json } = await run(nemoclaw)
  expect(arms.a).toMatchObject({ counted: 0, errors: { sandbox_error: 3 } })
  expect(arms.a.trials[0].detail).toMatch(/onboarding failed[\s\S]*rejected the key \[redacted\]/)
  expect(json).not.toContain(dummyKey)
  expect(nemoclaw.sandboxes()).toEqual([])
})

test('keeps a trial when NemoClaw fails once as its work is fetched', async (context) => {
  // That file makes the stand-in's next call fail.
  const arm = { agent: { kind: 'command', run: `${SOLVE}; touch /tmp/hiccup` } }
  const { arms } = await run(standIn(context), arm)
  expect(arms.a.trials[0]).toMatchObject({
    termination: 'completed',
    testsPassed: true,
    attempts: 1,
  })
})

test('keeps a trial whose sandbox would not go, and removes that in the next run', async (context) => {
  const nemoclaw = standIn(context, { failDestroying: true })
  expect((await run(nemoclaw)).arms.a.counted).toBe(1)
  const [left] = nemoclaw.sandboxes()
  nemoclaw.configure({ failDestroying: false })
  expect(JSON.stringify((await run(nemoclaw)).progress)).toContain(`removing ${left}`)
  expect(nemoclaw.sandboxes()).toEqual([])
})

test.for([
  ['nemoclaw 0.1.0', /is 0\.1\.0, a number of NemoClaw v1, whose plan and apply/],
  ['nemoclaw v1.2.0', /NemoClaw v1/],
  ['nemoclaw v0.0.84', /is NemoClaw v0\.0\.84, which is too old.*from v0\.0\.85/],
  ['hello', /does not tell its version[\s\S]*npm package named nemoclaw is not NVIDIA's/],
])('refuses the version "%s" by name', async ([version, message], context) => {
  const nemoclaw = standIn(context, { version, v1: true })
  await expect(run(nemoclaw)).rejects.toThrow(message)
  expect(nemoclaw.calls('onboard')).toEqual([])
})

test.for(['nemoclaw v0.1.0', 'nemoclaw v0.0.0'])(
  'takes an untagged Classic that says "%s"',
  async (version, context) => {
    const { a } = (await run(standIn(context, { version }))).arms
    expect([a.counted, String(a.notes)]).toEqual([1, expect.stringContaining('untagged build')])
  },
)

test('trusts the private address of its own model, and says what onboarding may do', async (context) => {
  const env = { ...standIn(context).env, OLLAMA_HOST: '10.0.0.5' }
  const more = { env, options: { sandbox: 'nemoclaw', nemoclaw: { model: 'ollama/m' } } }
  const { arms, progress } = await runArms(folder(answerTask()), { a: solver }, more)
  expect(arms.a.counted).toBe(1)
  expect(JSON.stringify(progress)).toContain('may change your default sandbox')
})

test('ends what a trial left running before its work is read, and a command at its time limit', async (context) => {
  const sleep = uniqueSleep()
  const spoil = `cd /; env -i setsid sh -c 'while :; do date +%N > /sandbox/.openclaw/workspace/late; done' & ${sleep.line}`
  const arm = { agent: { kind: 'command', run: `${SOLVE}; ${spoil}` }, limits: { timeMs: 3000 } }
  const nemoclaw = standIn(context, { failDestroying: true })
  expect((await run(nemoclaw, arm)).arms.a.trials[0]).toMatchObject({
    termination: 'timeout',
    testsPassed: true,
  })
  expect([sleep.alive(), processesWith('workspace/late;')]).toEqual([0, []])
})

test('refuses beforehand what can not run in it', async (context) => {
  await using provider = await startProvider('anthropic')
  const { model } = provider
  const nemoclaw = standIn(context, { version: 'nemoclaw v0.0.145-3-gabcdef0' })
  const env = { ...nemoclaw.env, ...provider.env }
  const root = folder({
    ...answerTask(),
    tool: '',
    'tasks/online/spec.md': 'Go.',
    'tasks/online/task.yaml': 'network: true',
  })
  for (const [arm, message] of [
    [{ agent: { kind: 'claudeCode', model } }, 'Its image has OpenClaw, and no claude'],
    [{ agent: { ...solver.agent, mount: 'tool' } }, "can't have a mount"],
    [{ agent: { ...solver.agent, model } }, "can't have a model"],
    [{ ...solver, task: 'tasks/online' }, 'restricted policy'],
  ]) {
    await expect(runTrial(root, arm, { options, env })).rejects.toThrow(message)
  }
  // With no sandbox named, OpenClaw goes where NemoClaw is installed.
  const limited = { agent: { kind: 'openclaw', model }, limits: { tokens: 9 } }
  await expect(runTrial(root, limited, { env })).rejects.toThrow(
    /in nemoclaw.*limits.tokens can't be enforced/,
  )
  await expect(runTrial(root, { ...solver, sandbox: 'nemoclaw' }, { env })).rejects.toThrow(
    'onboards only with a model',
  )
})

test.for([
  ['ollama/m', undefined, { NEMOCLAW_PROVIDER: 'ollama', NEMOCLAW_OLLAMA_PORT: '11434' }],
  [
    'ollama/m',
    'localhost:11435',
    { NEMOCLAW_OLLAMA_PORT: '11435', NEMOCLAW_OLLAMA_PROXY_PORT: '11436' },
  ],
  [
    'ollama/m',
    'gpu.invalid',
    { NEMOCLAW_PROVIDER: 'custom', NEMOCLAW_ENDPOINT_URL: 'http://gpu.invalid:11434/v1' },
  ],
  ['openai/m', undefined, { NEMOCLAW_PROVIDER: 'openai', OPENAI_API_KEY: 'o' }],
  ['openai/m', 'http://a.invalid/v1', { NEMOCLAW_PROVIDER: 'custom', COMPATIBLE_API_KEY: 'o' }],
  [
    'anthropic/m',
    'http://a.invalid',
    { NEMOCLAW_PROVIDER: 'anthropicCompatible', COMPATIBLE_ANTHROPIC_API_KEY: 'a' },
  ],
  ['gemini/m', undefined, { NEMOCLAW_PROVIDER: 'gemini', GEMINI_API_KEY: 'g' }],
])('onboards %s at %s under the names that NemoClaw knows', ([model, baseUrl, expected]) => {
  const route = routeOf(
    { model, baseUrl },
    { OPENAI_API_KEY: 'o', ANTHROPIC_API_KEY: 'a', GOOGLE_API_KEY: 'g' },
  )
  expect(onboardingFor(route, 1000).env).toMatchObject({ ...expected, NEMOCLAW_MODEL: 'm' })
})
