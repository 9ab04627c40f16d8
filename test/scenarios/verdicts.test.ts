import { expect, test } from 'vitest'
import { experiment, LOGGING_AGENT, project, SOLVE } from '../support/project.ts'

const statusOf = ({ experiments }, index = 0) =>
  Object.fromEntries(experiments[index].gates.map(({ name, status }) => [name, status]))

test('compares arms and groups, and reports an advisory gate without failing', async () => {
  const { run, said } = await project({
    'a.exp.ts': `${experiment(`
      const grid = trial.matrix({ skill: { good: reference(), bad: idle() }, hint: ['a', 'b'] },
        ({ skill, hint }) => ({ task, agent: skill, prompt: hint, n: 3 }))
      const [good, bad] = ['good', 'bad'].map((skill) => grid.where({ skill }))
      compare(good, bad)
      gate('beats', () => expect(good).toBeat(bad, 'succeeded'))
      gate('no worse', () => expect(good).toBeNoWorseThan(bad, 'succeeded', { margin: 0.1 }))
      gate('quick', () => expect(grid).not.toHaveMean('agentMs', { atLeast: 200_000 }))
      gate.advisory('hard', () => expect(bad).toBeat(good, 'succeeded'))
      gate.advisory('soft', () => { expect.soft(bad).toHaveRate('succeeded', { atLeast: 0.5 }) })`)}
      describe('defaults', () => {
        trial.matrix({ a: [1, 2], b: [1, 2] }, ({ a, b }) => ({ task, agent: idle(), prompt: 'p' + a + b, n: 1 }))
      })`,
  }).run()
  const [study, defaults] = run.experiments
  expect(statusOf(run)).toEqual({
    beats: 'passed',
    'no worse': 'passed',
    quick: 'passed',
    hard: 'failed',
    soft: 'failed',
  })
  expect(study.comparisons).toMatchObject([
    { arms: ['skill=good', 'skill=bad'], difference: 1, verdict: 'different' },
  ])
  expect(study.comparisons[0].p).toBeCloseTo(2 / 400, 9)
  expect(said).toContain('× hard (advisory)')
  expect(defaults.comparisons.map(({ arms }) => arms.join(' vs '))).toEqual([
    'a=1, b=2 vs a=1, b=1',
    'a=2, b=1 vs a=1, b=1',
    'a=2, b=2 vs a=1, b=2',
    'a=2, b=2 vs a=2, b=1',
  ])
})

test('stops a comparison and a gate early', async () => {
  const { run, arms, said } = await project({
    'a.exp.ts': experiment(`
      const [good, bad] = [trial('good', { task, agent: reference() }), trial('bad', { task, agent: idle() })]
      compare(good, bad, { stopEarly: [0.95, 0.5] })
      gate('beats', () => expect(good).toBeat(bad, 'succeeded'))
      const hopeless = trial('hopeless', { task, agent: idle(), prompt: 'other', n: 10 })
      gate.stopEarly('mostly', () => expect(hopeless).toHaveRate('succeeded', { atLeast: 0.9 }))`),
  }).run({ code: 1 })
  expect(run.complete).toBe(true)
  expect(statusOf(run)).toEqual({ beats: 'passed', mostly: 'failed' })
  expect(arms.hopeless.counted).toBe(2)
  expect(arms.good.counted).toBeLessThan(6)
  expect(run.experiments[0].comparisons).toMatchObject([
    { method: 'sequential', verdict: 'different', stop: { n: arms.bad.counted, fixedN: 17 } },
  ])
  expect(said).toContain('The 8 trials left could not change that.')
})

test('writes a baseline like a snapshot, and fails CI on a regression or without one', async () => {
  const study = (run) => ({
    'a.exp.ts':
      experiment(`const arm = trial('arm', { task, n: 4, agent: command({ run: '${run}' }) })
      gate('holds', () => expect(arm).toMatchBaseline('succeeded'))`),
  })
  const p = project(study(SOLVE))
  const path = '__baselines__/a.exp.ts.json'
  const ci = { CI: 'true', TRIALS_REUSE: 'always' }
  expect(await p.bench([], ci)).toMatchObject({
    code: 1,
    said: expect.stringContaining(`is missing from ${path}. Run it with -u`),
  })
  expect(p.read(path)).toBe('')

  await p.run({ args: ['-u'] })
  const written = p.read(path)
  expect(JSON.parse(written).baselines).toMatchObject([
    { experiment: 'study', arm: 'arm', task: 'tasks/answer', rates: { succeeded: { count: 4 } } },
  ])
  expect((await p.run({ env: ci })).said).toContain('unchanged, not retested')

  p.write(study('true'))
  expect((await p.run({ code: 1 })).said).toMatch(/0\/4, against 4\/4 .* A significant regression/)
  expect(p.read(path)).toBe(written)
})

test('plans without starting an agent, stops at the budget, and goes on from there', async () => {
  const p = project({
    'agent.mjs': LOGGING_AGENT,
    'a.exp.ts': experiment(`const arm = trial('arm', { task, n: 4, agent: custom('agent.mjs') })
      gate('done', () => expect(arm).toHaveRate('succeeded', { atLeast: 0.5 }))`),
  })
  const { run, said } = await p.run({ env: { TRIALS_BUDGET_USD: '2.5' }, code: 1 })
  expect(run).toMatchObject({ complete: false, budget: { limitUsd: 2.5, spentUsd: 2 } })
  expect(statusOf(run)).toEqual({ done: 'failed' })
  expect(said).toContain('The budget of $2.50 allows no more trials')

  const [plan, json, none] = [
    await p.trials(['plan'], { TRIALS_BUDGET_USD: '1' }),
    await p.trials(['plan', '--json']),
    await p.trials(['plan', '-t', 'no such arm']),
  ]
  expect(plan.said).toMatch(
    /2 trials to run: about .*, about \$2.00. 2 to reuse. No agent was started/,
  )
  expect(plan.said).toContain('The budget of $1.00 is likely to end the run first.')
  expect(JSON.parse(json.stdout).experiments[0].arms).toMatchObject([
    { toRun: 2, reused: 2, expectedUsd: 2 },
  ])
  expect(none).toMatchObject({ code: 2, said: expect.stringContaining('No arm is selected') })
  expect((await p.exported()).run.id).toBe(run.id)

  expect((await p.run()).run.complete).toBe(true)
  expect(p.started()).toEqual([1, 2, 3, 4])
})
