import { chmodSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { GONE, NOT_THE_AGENTS, THE_AGENTS } from '../support/blame.ts'
import { callerArm, runCaller } from '../support/caller.ts'
import { runArms, runTrial } from '../support/engine.ts'
import { folder } from '../support/folders.ts'
import { answerTask, field, SOLVE } from '../support/project.ts'
import { startProvider } from '../support/providers.ts'

const work = { calls: [{ name: 'shell', input: { command: SOLVE } }] }
const TWO_CALLS = `for (const role of ['user', 'tool']) {
  const reply = await call({ messages: [{ role }] }, { redirect: 'manual' })
  if (!(await reply.text()).includes('finish_reason":"')) process.exit(1)
}
execSync('${SOLVE}')`

const AGENTS = {
  builtin: ({ model }) => ({ agent: { kind: 'builtin', model } }),
  command: (provider) => callerArm('openai', provider, TWO_CALLS),
}

/** Fails one call of one attempt, however often that call is tried. Attempts count from 1. */
function failing(step, attempt, call) {
  let attempts = 0
  return startProvider('openai', ({ messages }) => {
    const later = messages.some(({ role }) => role === 'tool')
    if (!later) attempts++
    if (attempts === attempt && later === (call === 'later')) return step
    return later ? { text: 'Done.' } : work
  })
}

const runOn = (provider, arm, n) =>
  runArms(folder(answerTask()), { a: { ...arm(provider), n } }, { env: provider.env })

describe.for(Object.entries(AGENTS))('%s', ([, arm]) => {
  const rows = [
    ...Object.entries(NOT_THE_AGENTS).map((row) => [...row, 'first', 1]),
    ...Object.entries({ ...NOT_THE_AGENTS, ...GONE }).map((row) => [...row, 'later', 2]),
  ]
  test.concurrent.for(rows.map(([name, row, call, trial]) => [name, call, trial, ...row]))(
    'is not blamed for %s on its %s call, in trial %i',
    async ([, call, trial, step, cause], context) => {
      await using provider = await failing(step, trial, call)
      const a = { ...arm(provider), task: undefined, prompt: 'Go.', n: trial }
      const { trials } = (await runArms(folder({}, context), { a }, { env: provider.env })).arms.a
      expect(trials.map(({ termination }) => termination)).toEqual(Array(trial).fill('completed'))
      expect(trials.flatMap(({ discarded }) => discarded)).toMatchObject([
        { termination: 'provider_error', message: expect.stringContaining(cause) },
      ])
    },
  )

  test.for(Object.entries(THE_AGENTS))(
    'is blamed for %s',
    async ([, [step, termination, disturbances]]) => {
      await using provider = await failing(step, 1, 'later')
      const { arms, warnings } = await runOn(provider, arm, 1)
      expect(arms.a.trials).toMatchObject([{ termination, disturbances, attempts: 1 }])
      expect(warnings.filter(({ kind }) => kind === 'disturbed')).toHaveLength(disturbances.length)
    },
  )

  test('stops at a fault that lasts, and fills in no zeros', async () => {
    const [spent] = NOT_THE_AGENTS['a spent budget']
    await using provider = await startProvider('openai', [work, { text: 'Done.' }, work, spent])
    const { arms, run } = await runOn(provider, arm, 20)
    expect([arms.a.rates.succeeded, run.complete]).toMatchObject([{ count: 1, n: 1 }, false])
    expect(arms.a.trials.at(-1).detail).toContain('budget_exceeded')
    expect(provider.requests.length).toBeLessThan(15)
  })

  test('is blamed for a reply that never comes, with a warning', async () => {
    await using provider = await failing({ hang: true }, 1, 'later')
    const limited = (one) => ({ ...arm(one), limits: { timeMs: 4000 } })
    const [trial] = (await runOn(provider, limited, 1)).arms.a.trials
    expect(trial.termination).toBe('timeout')
    expect(trial.disturbances).toContain('slow_reply')
  })
})

test.for([
  ['a huge body', `await text({ padding: 'x'.repeat(9e6) })`, 413, 'max_tokens'],
  [
    'huge headers',
    `await text({}, { headers: { 'user-agent': 'x'.repeat(9000) } })`,
    400,
    'agent_error',
  ],
  ['a model of its own', `await text({ model: 'other' })`, 400, 'agent_error'],
])('an agent that provokes a proxy with %s is blamed', async ([, code, status, termination]) => {
  await using provider = await startProvider('openai', [{ status, body: '<html>No</html>' }])
  const trial = await runCaller('openai', provider, `${code}; process.exit(1)`)
  expect(trial).toMatchObject({ termination, attempts: 1 })
})

describe('a command', () => {
  const run = async (line, n = 1) => {
    const root = folder({
      ...answerTask(),
      'bin/plain': 'echo',
      'bin/orphan': '#!/usr/bin/env nosuchlang\n',
    })
    chmodSync(join(root, 'bin/orphan'), 0o755)
    return (await runArms(root, { a: { agent: { kind: 'command', run: line, mount: 'bin' }, n } }))
      .arms.a
  }

  test.for([
    ['my-agnet', 'my-agnet'],
    ['cd . && A=1 timeout 60 my-agnet --go | tee log', 'my-agnet'],
    ['cat > prompt; my-agnet; echo done', 'my-agnet'],
    ['node agent.mjs', 'agent.mjs'],
    ['ls; ./agent.sh', './agent.sh'],
    ['"$TRIAL_MOUNT/plain"', 'plain'],
    ['orphan', 'nosuchlang, which orphan starts with'],
  ])('stops its arm where the program of %s is not there', async ([line, name]) => {
    const arm = await run(line, 5)
    expect(arm).toMatchObject({
      counted: 0,
      trials: [{ termination: 'sandbox_error', attempts: 1 }],
    })
    expect(arm.trials[0].detail).toMatch(
      new RegExp(`can't run \\S*${name}.*: the sandbox has no such`),
    )
  })

  test.for([
    ['exit 127', 'agent_error'],
    ['sh -c nosuch', 'agent_error'],
    ['echo "exit 127" > a.sh; sh a.sh', 'agent_error'],
    ['nosuch || true', 'completed'],
    ['f() { :; }; f', 'completed'],
    ['mkdir b; cp /bin/true b/mine; cd b; export PATH=$PWD:$PATH; mine', 'completed'],
  ])('counts %s as it ends', async ([line, termination]) => {
    expect(field(await run(line), 'termination')).toEqual([termination])
  })
})

describe('hidden tests that are cut short', () => {
  // The host sandbox lets the grader count its runs, once the agent has said that it has ended.
  function rootWhere(deed, runs) {
    const state = folder()
    const check = `[ -e ${state}/ended ] && echo >> ${state}/runs && [ $(wc -l < ${state}/runs) -le ${runs} ] && ${deed}`
    const task = answerTask()
    const root = folder({
      ...task,
      'tasks/answer/task.yaml': `timeoutMs: 3000\n${task['tasks/answer/task.yaml']}`,
      'tasks/answer/hidden/check.sh': `${check}\n${task['tasks/answer/hidden/check.sh']}`,
    })
    return [
      root,
      { sandbox: 'host', agent: { kind: 'command', run: `${SOLVE}; : > ${state}/ended` } },
    ]
  }

  test.for([
    ['killed', 'kill -9 0'],
    ['killed halfway', '{ echo "ok 1 - exists"; kill -9 $$; }'],
    ['starved', 'sleep 99'],
    [
      'failed by a time limit of their own',
      '{ printf "ok 1 - exists\\nnot ok 2 - is right\\n  ---\\n  message: Test timed out\\n  ...\\n"; exit; }',
    ],
  ])('run again when they were %s', async ([, deed]) => {
    const [root, a] = rootWhere(deed, 1)
    const { arms, warnings } = await runArms(root, { a })
    expect(arms.a.trials).toMatchObject([{ testsPassed: true, attempts: 1 }])
    expect(JSON.stringify(warnings)).toContain('passed the hidden tests at a second run')
  })

  test('give no grade while the reference solution fares no better', async () => {
    const trial = await runTrial(...rootWhere('kill -9 0', 99))
    expect(trial).toMatchObject({ termination: 'grader_error', testsPassed: null })
    expect(trial.detail).toContain('the reference solution does not pass them now either')
  })
})
