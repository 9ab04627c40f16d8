import { expect, test } from 'vitest'
import { experiment, field, LOGGING_AGENT, project, SOLVE } from '../support/project.ts'
import { startProvider } from '../support/providers.ts'

const solve = { calls: [{ name: 'shell', input: { command: SOLVE } }] }
const limited = { status: 429, headers: { 'retry-after': '0' } }

test('retries a rate limit, shows it as a provider error, and warns a gate near its edge', async () => {
  const steps = Array.from({ length: 10 }, (_, index) => [
    ...([2, 6].includes(index) ? [limited] : []),
    solve,
    { text: 'Done.' },
  ])
  await using server = await startProvider('anthropic', steps.flat())
  const { arms, said } = await project({
    'a.exp.ts': experiment(`
      const arm = trial('arm', { task, n: 10, agent: builtin({ model: '${server.model}' }) })
      gate('high', () => expect(arm).toHaveRate('succeeded', { atLeast: 0.9 }))`),
  }).run({ env: server.env })
  expect(arms.arm.rates.succeeded).toMatchObject({ count: 10, n: 10 })
  expect(field(arms.arm, 'attempts')).toEqual([1, 1, 2, 1, 1, 1, 2, 1, 1, 1])
  expect(arms.arm.errors.provider_error).toBe(2)
  expect(said).toContain('attempts left out of the rates: 2 provider_error')
  expect(said).toContain(
    'It would fail if the 2 discarded attempts of arm "arm" counted against it',
  )
})

test('blames the agent for all that it could have caused, and retries none of it', async () => {
  const agents = {
    'mentions 429': 'echo "HTTP 429 Too Many Requests: rate limit" >&2; exit 1',
    'fails after a while': 'sleep 1; exit 1',
    'runs out of memory': 'node --max-old-space-size=16 -e "for (a = []; ; ) a.push([a.length])"',
    'is killed': 'kill -9 $$',
    overfills: `${SOLVE}; truncate -s 1G big`,
    'nests too deep': `${SOLVE}; node -e "for (i = 0; i < 300; i++) fs.mkdirSync(d = 'd'.repeat(20)), process.chdir(d)"`,
    wrecks: 'rm -rf ./*; ln -s /etc hidden; mkdir results.tap; chmod 000 .',
    'hangs the tests': 'touch hang',
  }
  const { arms, run } = await project({
    'tasks/answer/task.yaml': `timeoutMs: 2000
grader: { run: test -f hang && sleep 99; sh hidden/check.sh > results.tap, report: results.tap }`,
    'a.exp.ts': experiment(`
      trial.each(${JSON.stringify(Object.entries(agents))})('%s', (_, run) => ({
        task, n: 1, agent: command({ run }),
      }))
      trial('deletes', { task, n: 1, sandbox: 'host', agent: command({ run: 'rm -r "$PWD"' }) })`),
  }).run({ args: ['--retry', '2'] })
  expect(run.complete).toBe(true)
  const endings = Object.values(arms).map(({ name, trials: [trial] }) => {
    expect(trial, name).toMatchObject({ attempts: 1, testsPassed: false, tests: { total: 2 } })
    return [name, trial.termination]
  })
  expect(Object.fromEntries(endings)).toEqual({
    'mentions 429': 'agent_error',
    'fails after a while': 'agent_error',
    'runs out of memory': 'agent_error',
    'is killed': 'agent_error',
    overfills: 'agent_error',
    'nests too deep': 'agent_error',
    wrecks: 'completed',
    'hangs the tests': 'completed',
    deletes: 'agent_error',
  })
})

test('blames the agent for a full context', async () => {
  const tooLong = { status: 400, message: 'prompt is too long: 250000 tokens > 200000 maximum' }
  await using server = await startProvider('anthropic', [solve, tooLong])
  const { arms } = await project({
    'a.exp.ts': experiment(
      `trial('arm', { task, n: 1, agent: builtin({ model: '${server.model}' }) })`,
    ),
  }).run({ env: server.env })
  expect(arms.arm.trials).toMatchObject([{ termination: 'max_tokens', attempts: 1 }])
})

test('adds a pass, a failure and a silent crash up to 3 in every format', async () => {
  const bench = project({
    'a.exp.ts': experiment(`trial('arm', { task, n: 3, agent: command({
      run: 'case $TRIAL_NUMBER in 1) ${SOLVE};; 3) kill -SEGV $$;; esac',
    }) })`),
  })
  const reporters = ['default', 'json', 'junit'].map((name) => `--reporter=${name}`)
  const files = ['--outputFile.junit=junit.xml', '--outputFile.json=report.json']
  const { arms, said } = await bench.run({ args: [...reporters, ...files] })
  expect(field(arms.arm, 'termination')).toEqual(['completed', 'completed', 'agent_error'])
  expect(said).toContain('arm 2/3 21–94% 0 1/3 (6–79%) 2/6')
  expect(said).toContain('counted as not completed: 1 agent_error')
  expect(bench.read('junit.xml')).toContain('3 trials: 2 completed, 1 agent_error; succeeded 1/3')
  const [{ meta }] = JSON.parse(bench.read('report.json')).testResults[0].assertionResults
  expect(meta.trials).toMatchObject({ counted: 3, terminations: { completed: 2, agent_error: 1 } })
})

test('is not green when one file does not load and another passes its gates', async () => {
  const bench = project({
    'agent.mjs': LOGGING_AGENT,
    'broken.exp.ts': 'throw new Error("oops")',
    'a.exp.ts': experiment(`const arm = trial('arm', { task, n: 1, agent: custom('agent.mjs') })
      gate('passes', () => expect(arm).toHaveRate('succeeded', { atLeast: 1 }))`),
  })
  const { run } = await bench.run({ code: 1, env: { CI: 'true' } })
  expect(run).toMatchObject({ complete: false, experiments: [{ gates: [{ status: 'passed' }] }] })
  await bench.run({ code: 1, env: { CI: 'true' } })
  expect(bench.started()).toEqual([1])
})

test('counts the spend of a discarded attempt', async () => {
  const { arms, said } = await project({
    'agent.mjs': `import { existsSync, writeFileSync } from 'node:fs'
      export default { async run({ report }) {
        report({ costUsd: 1, inputTokens: 5, outputTokens: 1 })
        if (existsSync('tried')) return {}
        writeFileSync('tried', '')
        return { termination: 'provider_error', detail: '503' }
      } }`,
    'a.exp.ts': experiment(`trial('arm', { task, n: 1, agent: custom('agent.mjs') })`),
  }).run()
  expect(arms.arm.trials).toMatchObject([
    { attempts: 2, costUsd: 2, inputTokens: 10, discarded: [{ message: '503', costUsd: 1 }] },
  ])
  expect(said).toContain('$2.00')
})

test('has no data, and passes no gate, when every trial errors; the next run tries again', async () => {
  let down = true
  await using server = await startProvider('openai', () => (down ? limited : { text: 'Done.' }))
  const bench = project(
    {
      'a.exp.ts': experiment(`
        const arm = trial('arm', { task, n: 5, agent: builtin({ model: '${server.model}' }) })
        trial('other', { task, n: 5, agent: idle() })
        gate('negated', () => expect(arm).not.toHaveRate('succeeded', { atLeast: 0.5 }))`),
    },
    server.env,
  )
  const first = await bench.run({ code: 1 })
  expect(first.said).toContain('arm no data')
  expect(first.said).toContain('Arm "arm" collected 0 of its 5 trials')
  expect(first.said).not.toContain('NaN')
  expect(first.run).toMatchObject({
    complete: false,
    experiments: [{ gates: [{ status: 'failed' }] }],
  })
  // It gives up on a provider that stays down, but not on the other arm.
  expect(field(first.arms.arm, 'attempts')).toEqual([3, 3, 3])
  expect(first.arms.other.counted).toBe(5)

  down = false
  const second = await bench.run()
  expect(field(second.arms.arm, 'attempts')).toEqual([4, 4, 4, 1, 1])
  expect(second.arms.other.reused).toBe(5)
})
