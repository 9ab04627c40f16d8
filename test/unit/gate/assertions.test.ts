import { expect, test } from 'vitest'
import { judgeMean, judgeRate } from '../../../src/analysis/gate/bounds.ts'
import { isSettled } from '../../../src/analysis/gate/demand.ts'
import { misuseOf } from '../../../src/analysis/gate/misuse.ts'
import { judgeVersus } from '../../../src/analysis/gate/versus.ts'
import { LOST, measuring, onTasks, scoring, some, witness } from '../../support/figures.ts'

const ask = (demand) => ({ on: 'succeeded', negated: false, ...demand })
const versus = (a, b, demand = {}, comparisons = [], changes = {}) =>
  judgeVersus(
    { arms: ['a', 'b'], pairs: [['a', 'b']] },
    [[witness(a, changes), witness(b, { ...changes, name: 'b' })]],
    ask(demand),
    comparisons,
  )
const results = (verdicts) => verdicts.map(({ passes }) => passes)
const costing = (...values) => measuring('costUsd', values)

test('fails a per-task gate on the one task that the mean hides', () => {
  const arm = witness(onTasks([...Array(9).fill(10), 0], 10))
  expect(results(judgeRate(arm, ask({ atLeast: 0.8 })))).toEqual([true])
  const failed = judgeRate(arm, ask({ atLeast: 0.8, perTask: true })).filter(
    ({ passes }) => !passes,
  )
  expect(failed).toMatchObject([
    { message: expect.stringContaining('"a" on t9: succeeded is 0/10') },
  ])
})

test('gates on the completion rate at a shorter time limit', () => {
  const arm = witness(measuring('agentMs', [1000, 2000, 3000, 4000]))
  const [{ passes, message }] = judgeRate(
    arm,
    ask({ on: 'completed', withinMs: 2000, atLeast: 0.6 }),
  )
  expect([passes, message]).toEqual([false, expect.stringContaining('completed within 2 s is 2/4')])
})

test('holds a mean, or its whole interval, within bounds', () => {
  const arm = witness([...costing(1, 2, 3), ...some(1, { costUsd: 10, termination: 'timeout' })])
  const holds = (demand) => judgeMean(arm, ask({ on: 'costUsd', ...demand }))[0].passes
  expect([holds({ atMost: 4 }), holds({ atMost: 3.9 }), holds({ atLeast: 4.1 })]).toEqual([
    true,
    false,
    false,
  ])
  expect(holds({ atMost: 2, over: 'completed' })).toBe(true)
  expect([holds({ atMost: 10, by: 'bound' }), holds({ atMost: 11, by: 'bound' })]).toEqual([
    false,
    true,
  ])
  expect([holds({ atMost: 4, negated: true }), holds({ atMost: 3, negated: true })]).toEqual([
    false,
    true,
  ])
})

test.for([false, true])('refuses a mean without its evidence, negated: %s', (negated) => {
  const judge = (trials, demand) => () =>
    judgeMean(witness(trials), ask({ on: 'costUsd', atMost: 1, negated, ...demand }))
  expect(judge(costing(null, null))).toThrow('has no data on costUsd')
  expect(judge(costing(0.1, null))).toThrow('has no costUsd for 1 of its 2 trials')
  expect(judge(costing(0.1), { by: 'bound' })).toThrow('It needs n = 2')
  expect(judge(costing(1, 2), { atMost: undefined, atLeast: 0 })).toThrow('could never')
})

test('takes "better" as more of a rate, and less of a measure or a false claim', () => {
  const claiming = (k) => scoring(k, 20, { claim: 'done' })
  const [cheap, dear] = [costing(1, 2, 1, 2), costing(8, 9, 8, 9)]
  for (const [better, worse, on] of [
    [scoring(19, 20), scoring(8, 20), 'succeeded'],
    [claiming(19), claiming(8), 'falseDone'],
    [cheap, dear, 'costUsd'],
  ]) {
    const both = (negated) => [
      versus(better, worse, { on, negated }),
      versus(worse, better, { on, negated }),
    ]
    expect([results(both(false)), results(both(true))], on).toEqual([
      [true, false],
      [false, true],
    ])
  }
})

test('takes no lead within the noise for a win, nor no difference for no worse', () => {
  expect(versus(scoring(20, 20), scoring(17, 20))).toMatchObject({
    passes: false,
    message: expect.stringContaining('Telling 100% from 85% takes about 52 trials an arm.'),
  })
  const level = (n) => versus(scoring(0.8 * n, n), scoring(0.8 * n, n), { margin: 0.1 })
  expect(level(20)).toMatchObject({
    passes: false,
    message: expect.stringMatching(/Ruling out .* 25\d trials/),
  })
  expect(level(250).passes).toBe(true)
  const cost = (margin) =>
    versus(costing(3, 4, 3, 4), costing(2, 3, 2, 3), { on: 'costUsd', margin })
  expect(results([cost(1.9), cost(2.1)])).toEqual([false, true])
})

test('says which n a comparison needs, where its result was certain', () => {
  expect(() => versus(scoring(3, 3), scoring(0, 3))).toThrow(
    /could never pass: at n = 3.* needs n = 4\./,
  )
  expect(() => versus(scoring(1, 3), scoring(1, 3), { negated: true })).toThrow('could never fail')
  expect(() => versus(costing(1), costing(9), { on: 'costUsd', negated: true })).toThrow(
    'needs n = 2',
  )
  expect(() => versus(onTasks([5, 5], 5), onTasks([0, 0], 5), { across: 'tasks' })).toThrow(
    '5 tasks',
  )
})

test('warns where discarded attempts, or Holm’s correction, would undo a win', () => {
  const lossy = some(6, { discarded: [LOST] })
  expect(versus(lossy, scoring(1, 6))).toMatchObject({
    passes: true,
    warnings: ['It would fail if the 6 discarded attempts of arm "a" counted against it.'],
  })
  const twin = { arms: ['b', 'a'], pairs: [['b', 'a']], on: 'succeeded', verdict: 'inconclusive' }
  expect(versus(some(6), scoring(1, 6), {}, [twin]).warnings).toEqual([
    expect.stringContaining('Holm'),
  ])
  expect(versus(some(6), scoring(1, 6)).warnings).toEqual([])
})

test('judges arms that stopped early by their stop, and by no other test', () => {
  const stopped = { stopEarly: { by: 'comparison', maxN: 54 } }
  const twin = {
    arms: ['b', 'a'],
    pairs: [['b', 'a']],
    on: 'succeeded',
    stop: { p: 0.03, interval: [-0.9, -0.1] },
  }
  const judge = (demand) => versus(scoring(3, 3), scoring(0, 3), demand, [twin], stopped)
  expect(judge({})).toMatchObject({
    passes: true,
    message: expect.stringContaining('+10 to +90), p = 0.03'),
  })
  expect(() => judge({ on: 'completed' })).toThrow('stops on its results')
  const arm = witness(scoring(20, 20), stopped)
  expect(() => judgeRate(arm, ask({ atLeast: 0.5, by: 'bound' }))).toThrow('stops on its results')
  expect(judgeRate(arm, ask({ atLeast: 0.5 }))[0].warnings).toHaveLength(1)
})

test('settles a rate gate only when no remaining trial could change it', () => {
  const settled = (demand, counts, n) => isSettled(ask(demand), counts, n, 10)
  const floor = { atLeast: 0.7 }
  expect([settled(floor, [6], 6), settled(floor, [7], 7)]).toEqual([false, true])
  expect([settled(floor, [0], 3), settled(floor, [0], 4)]).toEqual([false, true])
  // Both extremes would miss this band, but a result between them would not.
  expect(settled({ atLeast: 0.4, atMost: 0.6 }, [1], 2)).toBe(false)
  expect([settled(floor, [4, 0], 4), settled({ ...floor, perTask: true }, [4, 0], 4)]).toEqual([
    false,
    true,
  ])
})

test.for([
  ['toHaveRate', 'costUsd', { atMost: 1 }, 'Use toHaveMean'],
  ['toHaveMean', 'cost', { atMost: 1 }, 'Did you mean "costUsd"?'],
  ['toHaveMean', 'costUsd', {}, 'give { atLeast }'],
  ['toHaveMean', 'costUsd', { atMost: '1' }, 'Give a number'],
  ['toHaveRate', 'completed', { atMost: 1, pertask: true }, 'Did you mean "perTask"?'],
  ['toBeat', undefined, {}, 'there is no rate or measure'],
  ['toBeat', 'succeeded', { margin: 0.1 }, 'unknown option "margin"'],
  ['toBeNoWorseThan', 'succeeded', {}, 'give { margin }'],
  ['toBeNoWorseThan', 'succeeded', { margin: 10 }, '0.1 for 10 points'],
  ['toMatchBaseline', 'succeeded', 0.1, 'Give an object'],
])('explains the misuse of %s(%j, %j)', ([matcher, on, options, fix]) => {
  expect(misuseOf(matcher, on, options)).toContain(fix)
})
