import { readdirSync } from 'node:fs'
import { expect, test } from 'vitest'
import { folder } from '../support/folders.ts'
import { uniqueSleep } from '../support/processes.ts'
import { eventually, experiment, field, project, SOLVE } from '../support/project.ts'

test.for(['local', 'host'])('leaves no survivor of a timeout on %s', async (sandbox) => {
  const sleep = uniqueSleep()
  const { arms } = await project({
    'a.exp.ts': experiment(`trial('hangs', {
      task, n: 1, sandbox: '${sandbox}', limits: { timeMs: 1000 },
      agent: command({ run: '${SOLVE}; echo so far; ${sleep.line} & setsid ${sleep.line} & wait' }),
    })`),
  }).run()
  expect(sleep.alive()).toBe(0)
  const [trial] = arms.hangs.trials
  expect(trial).toMatchObject({ termination: 'timeout', testsPassed: true, reply: 'so far\n' })
  expect(trial.agentMs).toBeGreaterThanOrEqual(1000)
  // It did not wait for the sleeps.
  expect(Date.parse(trial.states.at(-1).at) - Date.parse(trial.startedAt)).toBeLessThan(60_000)
  expect(arms.hangs.rates.succeeded.count).toBe(0)
})

test('counts a timeout against the arm and keeps its tokens', async () => {
  const { arms, said } = await project({
    'script.yaml': `cases:
      - trials: [3, 9]
        turns:
          - { calls: [{ tool: shell, command: sleep 99 }], usage: &usage { input: 90, output: 10 } }
      - trials: [5, 6]
        turns: [{ say: Gave up., usage: *usage }]
      - turns:
          - { calls: [{ tool: write, path: answer.txt, content: "42" }], usage: *usage }
          - { say: Done., usage: { input: 0, output: 0 } }`,
    'a.exp.ts': experiment(`trial('mixed', {
      task, agent: builtin({ model: scripted('script.yaml') }), limits: { timeMs: 2500 },
    })`),
  }).run()
  expect(arms.mixed.rates.succeeded).toMatchObject({ count: 16, n: 20 })
  expect(arms.mixed.terminations).toMatchObject({ completed: 18, timeout: 2 })
  expect(field(arms.mixed, 'inputTokens')).toEqual(Array(20).fill(90))
  const { all, completed } = arms.mixed.measures.agentMs
  expect(all.mean).toBeGreaterThan(completed.mean)
  expect(said).toContain('mixed 18/20 70–97% 2 16/20 (58–92%) 32/40')
  expect(said).toContain('1.8K/200')
})

test('keeps slow tests off the agent’s clock', async () => {
  const { arms } = await project({
    'tasks/answer/task.yaml': `grader:
      run: test -f slow && sleep 3; sh hidden/check.sh > results.tap
      report: results.tap`,
    'a.exp.ts': experiment(`trial('quick', {
      task, n: 1, agent: command({ run: 'touch slow; ${SOLVE}' }), limits: { timeMs: 2000 },
    })`),
  }).run()
  expect(arms.quick.trials).toMatchObject([{ termination: 'completed', testsPassed: true }])
  expect(arms.quick.trials[0].gradeMs).toBeGreaterThanOrEqual(3000)
})

test.for([
  ['SIGKILL', 'local'],
  ['SIGKILL', 'host'],
  ['SIGINT', 'local'],
  ['SIGTERM', 'local'],
])('takes the agent and its files along on %s, on %s', async ([signal, sandbox]) => {
  const sleep = uniqueSleep()
  const TMPDIR = folder()
  const bench = project({
    'a.exp.ts': experiment(`trial('hangs', {
      task, n: 1, sandbox: '${sandbox}', agent: command({ run: 'setsid ${sleep.line} & ${sleep.line}' }),
    })`),
  })
  const { child, done } = bench.startBench([], { TMPDIR })
  await eventually(sleep.alive).toBe(2)
  expect((await bench.exported()).arms.hangs.trials).toMatchObject([{ termination: null }])
  child.kill(signal)
  await done
  await eventually(sleep.alive).toBe(0)
  await eventually(() => readdirSync(TMPDIR).filter((name) => /trials/.test(name))).toEqual([])
  const { run, arms } = await bench.exported()
  expect(run.complete).toBe(false)
  expect(arms.hangs.trials).toMatchObject([{ termination: 'interrupted', attempts: 1 }])
  expect(arms.hangs.rates.completed).toEqual({ count: 0, n: 0, interval: null })
})

test('stops the agent, and fails, when the worker dies', async () => {
  const sleep = uniqueSleep()
  const bench = project({
    'a.exp.ts': `import { writeFileSync } from 'node:fs'
      writeFileSync('worker.pid', String(process.pid))
      ${experiment(`trial('hangs', { task, n: 2, agent: command({ run: '${sleep.line}' }) })`)}`,
  })
  const { done } = bench.startBench()
  await eventually(sleep.alive).toBe(1)
  process.kill(Number(bench.read('worker.pid')), 'SIGKILL')
  expect((await done).code).toBe(1)
  expect(sleep.alive()).toBe(0)
  expect(field((await bench.exported()).arms.hangs, 'termination')).toEqual(['interrupted'])
})
