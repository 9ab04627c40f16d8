import { expect, test } from 'vitest'
import { sequentialDesign } from '../../src/stats/index.ts'
import { forecastArms, runArms } from '../support/engine.ts'
import { folder } from '../support/folders.ts'
import { answerTask, field, SOLVE } from '../support/project.ts'
import { startProvider } from '../support/providers.ts'

const RATES = [0.95, 0.4]
const EARLY = { compare: [['a', 'b', { stopEarly: RATES }]] }

/** Solves the task in the trials with these numbers, or in all. */
const solving = (numbers, more = {}) => ({
  agent: { kind: 'command', run: `case $TRIAL_NUMBER in ${numbers}) ${SOLVE};; esac` },
  n: undefined,
  ...more,
})

/** Costs a dollar a trial. */
const paid = (more = {}) => ({
  agent: {
    kind: 'builtin',
    model: { kind: 'scripted', path: 'model.yaml' },
    price: { input: 1, output: 0 },
  },
  ...more,
})

const project = (more = {}) =>
  folder({
    ...answerTask(),
    'model.yaml': 'cases: [turns: [{ say: Done., usage: { input: 1000000, output: 1 } }]]',
    ...more,
  })

const started = ({ progress }) => progress.filter(({ state }) => state === 'agent_running').length

test('stops both arms at the block where the design does, and pays for no more', async () => {
  const root = project()
  const arms = { a: solving('*'), b: solving('2') }
  const { decide, figures, maxN } = sequentialDesign(RATES)
  let n = 2
  while (decide(n, n, 1) === 'continue') n++
  const first = await runArms(root, arms, EARLY)
  expect([started(first), first.run.complete]).toEqual([2 * n, true])
  expect(first.arms.b).toMatchObject({ planned: n, counted: n, stopEarly: { maxN } })
  const { p, interval, unbiased } = figures(n, n, 1)
  expect(first.comparisons).toMatchObject([
    { method: 'sequential', verdict: 'different', p, interval, stop: { n, unbiased } },
  ])

  const again = await runArms(root, arms, EARLY)
  expect([started(again), again.comparisons, again.warnings]).toEqual([0, first.comparisons, []])
})

test('decides in planned order, however many trials one arm has in the store', async () => {
  const root = project()
  await runArms(root, { a: solving('[1-5]', { n: 9 }) })
  const { arms, comparisons } = await runArms(
    root,
    { a: solving('[1-5]'), b: solving('none') },
    EARLY,
  )
  const { n } = comparisons[0].stop
  expect(n).toBeLessThanOrEqual(5)
  expect([arms.a.rates.succeeded, arms.b.rates.succeeded]).toMatchObject([
    { count: n, n },
    { count: 0, n },
  ])
  expect((await runArms(root, { a: solving('[1-5]', { n: 9 }) })).arms.a.reused).toBe(9)
})

test('gives no verdict, and starts no later block, while a block lacks a trial', async () => {
  const root = project()
  await using provider = await startProvider('openai', () => ({ status: 401 }))
  const arms = {
    a: solving('*'),
    b: { agent: { kind: 'builtin', model: provider.model }, n: undefined },
  }
  const { run, comparisons, arms: got } = await runArms(root, arms, { ...EARLY, env: provider.env })
  expect([run.complete, got.a.counted, got.b.counted]).toEqual([false, 1, 0])
  expect(comparisons).toMatchObject([
    { p: null, verdict: 'inconclusive', message: expect.stringContaining('No verdict yet') },
  ])
})

test.for([
  [{ on: 'agentMs' }, {}, 'agentMs is a measure'],
  [{ on: 'falseDone' }, {}, 'not every trial has'],
  [{ margin: 0.1 }, {}, 'too soon to show equivalence'],
  [{ stopEarly: [0.55, 0.45] }, {}, 'too close'],
  [{ stopEarly: [90, 60] }, {}, 'each from 0 to 1'],
  [{}, { n: 5 }, 'Remove n: 5 from "b"'],
  [{}, { task: ['tasks/answer', 'tasks/other'] }, 'needs one task an arm'],
  [{}, { task: 'tasks/bare' }, 'tasks/bare has no hidden tests'],
  [{ stopEarly: undefined, across: 'tasks' }, {}, 'needs at least 5 tasks'],
  [{ stopEarly: undefined, withinMs: 400_000 }, {}, 'above the time limit'],
  [{ stopEarly: undefined, on: 'sucess' }, {}, 'Use one of|Did you mean'],
])('refuses compare(a, b, %j) with b as %j before any trial', async ([options, b, fault]) => {
  const root = project({ ...answerTask('tasks/other'), 'tasks/bare/spec.md': 'Do it.' })
  const compare = [['a', 'b', { stopEarly: RATES, ...options }]]
  await expect(runArms(root, { a: solving('*'), b: solving('*', b) }, { compare })).rejects.toThrow(
    new RegExp(fault),
  )
})

const gateStops = [{ gate: 'g', arm: 'a', on: 'succeeded', atLeast: 0.5, negated: false }]

test('refuses a stopping rule whose arms something else rests on', async () => {
  const root = project()
  const arms = { a: solving('*'), b: solving('*') }
  const second = { compare: [...EARLY.compare, ['a', 'b', { on: 'agentMs' }]] }
  await expect(runArms(root, arms, second)).rejects.toThrow('only comparison')
  await expect(runArms(root, { a: arms.a }, EARLY)).rejects.toThrow('needs both of its arms')
  await expect(runArms(root, arms, { compare: [['a', 'b']], gateStops })).rejects.toThrow(
    'would void its comparison',
  )
})

test('ends an arm once its gate is settled, and leaves the others be', async () => {
  const arms = { a: solving('1|3|4|5', { n: 6 }), b: solving('*', { n: 5 }) }
  const result = await runArms(project(), arms, { gateStops })
  expect([result.arms.a.counted, result.arms.b.counted, result.run.complete]).toEqual([4, 5, true])
  expect(result.comparisons).toEqual([])
})

test('warns of a sample that was topped up after it was seen, for as long as it is used', async () => {
  const root = project()
  const kinds = async (n) =>
    (await runArms(root, { a: solving('1', { n }) })).warnings.map(({ kind }) => kind)
  expect([await kinds(3), await kinds(2), await kinds(3)]).toEqual([[], [], []])
  expect([await kinds(4), await kinds(4)]).toEqual([['topped_up'], ['topped_up']])
})

test.for([{}, { CI: 'true' }])(
  'ends a run within its budget, and goes on from there, with %o',
  async (env) => {
    const root = project()
    const arms = { a: paid({ n: 3 }), b: paid({ n: 3, prompt: 'Other.' }) }
    const limited = { env: { ...env, TRIALS_BUDGET_USD: '3.5' } }
    const first = await runArms(root, arms, limited)
    expect(first.run).toMatchObject({
      complete: false,
      budget: { limitUsd: 3.5, spentUsd: 3, stop: expect.stringContaining('$3.50') },
    })
    expect(first.comparisons[0].notes).toContain('Some trials are missing, so this may change.')
    const second = await runArms(root, arms, limited)
    expect(second.run).toMatchObject({ complete: true, budget: { spentUsd: 3, stop: null } })
    expect([...field(second.arms.a, 'attempts'), ...field(second.arms.b, 'attempts')]).toEqual(
      Array(6).fill(1),
    )
    expect(second.warnings.map(({ kind }) => kind)).toEqual(['floor'])
  },
)

test('starts nothing on a budget of 0, and refuses one that it can not keep', async () => {
  const options = { budgetUsd: 0 }
  expect(started(await runArms(project(), { a: paid() }, { options }))).toBe(0)
  await expect(runArms(project(), { a: solving('*') }, { options })).rejects.toThrow(
    `Arm "a" can't be held to budgetUsd`,
  )
})

test('forecasts from earlier trials, and leaves the next run as it would have been', async () => {
  const root = project()
  const arms = { a: paid({ n: 5 }), b: paid({ n: 5, prompt: 'Other.' }) }
  expect((await forecastArms(root, arms)).arms[0]).toMatchObject({
    toRun: 5,
    expectedUsd: null,
    expectedMs: null,
  })
  await runArms(root, { a: paid({ n: 2 }) })
  const { arms: planned, reach } = await forecastArms(root, arms)
  expect(planned).toMatchObject([
    { toRun: 3, reused: 2, expectedUsd: 3, earlier: { trials: 2, kind: 'same' } },
    { toRun: 5, reused: 0, expectedUsd: 5, earlier: { trials: 2, kind: 'similar' } },
  ])
  expect(planned[1].expectedMs).toBeCloseTo((planned[0].expectedMs * 5) / 3)
  // 5 trials an arm tell 92% from 8% four times in five.
  expect(reach).toMatchObject([{ about: 'b vs a, succeeded', detectable: expect.closeTo(0.84, 1) }])
  // In CI, a plan that had been stored would be taken for a run to resume.
  expect((await runArms(root, arms, { env: { CI: '1' } })).arms.a.reused).toBe(0)
})
