import { expect, test } from 'vitest'
import reference from '../../../fixtures/statistics.json' with { type: 'json' }
import { pValue, range } from '../../../src/base/units.ts'
import { exactTest } from '../../../src/stats/fisher.ts'
import * as stats from '../../../src/stats/index.ts'
import { stratifiedDifference } from '../../../src/stats/rates.ts'

const { source: _, ...cases } = reference
const functions = {
  ...stats,
  stratified: (tables) => ({
    p: exactTest(tables).p,
    interval: stratifiedDifference(tables).interval,
  }),
}

function near(value) {
  if (typeof value === 'number') return expect.closeTo(value, 6)
  if (Array.isArray(value)) return value.map(near)
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, near(inner)]))
}

test.for(Object.keys(cases))('%s matches scipy and statsmodels', (name) => {
  const results = cases[name].map(({ args }) => functions[name](...args))
  expect(results).toEqual(cases[name].map(({ value }) => near(value)))
})

/** `n` values with just this mean and standard deviation. */
function sampleOf(n, mean, sd) {
  const steps = Array.from({ length: n }, (_, i) => i - (n - 1) / 2)
  return steps.map((step) => mean + (step * sd) / stats.spread(steps).sd)
}

test('gives the intervals that the tone study published, from its means and SDs', () => {
  const published = [154_810, 161_420, 133_053, 152_304]
  const ours = [sampleOf(20, 158_115, 7062), sampleOf(17, 142_679, 18_720)].flatMap((values) =>
    stats.meanInterval(values),
  )
  // Its means and SDs are rounded to the millisecond.
  for (const [i, end] of ours.entries()) expect(Math.abs(end - published[i])).toBeLessThan(1.5)
})

test('estimates pass@k and pass^k as drawing k of the n trials would', () => {
  // Of the 10 pairs among 5 trials with 2 successes, 7 hold a success and 1 holds two.
  expect([stats.passAtK(5, 2, 2), stats.passAllK(5, 2, 2)]).toEqual(near([0.7, 0.1]))
  expect([stats.passAtK(2000, 1, 1000), stats.passAllK(2000, 1999, 1000)]).toEqual(near([0.5, 0.5]))
})

test('ends a ratio’s interval where the two intervals leave no room for it', () => {
  const [xs, ys] = [
    [10, 12, 17],
    [5, 6, 7, 6],
  ]
  const reach = (values) => stats.meanInterval(values)[1] - stats.spread(values).mean
  const { value, interval } = stats.meanRatio(xs, ys)
  expect(value).toBe(13 / 6)
  for (const end of interval) {
    expect(Math.abs(13 - end * 6)).toBeCloseTo(Math.hypot(reach(xs), end * reach(ys)), 9)
  }
  expect(stats.meanRatio(xs, [0, 0, 9])).toEqual({ value: 13 / 3, interval: null })
  expect(stats.rateRatio(3, 5, 0, 5)).toBeNull()
  expect(stats.rateRatio(0, 5, 2, 5).interval[0]).toBe(0)
})

test.for([
  ['wilson', [0, 0]],
  ['wilson', [3, 2]],
  ['wilson', [-1, 2]],
  ['wilson', [0.5, 2]],
  ['fisher', [1, 2, 0, 0]],
  ['newcombe', [1, 2, 3, 2]],
  ['meanInterval', [[]]],
  ['meanInterval', [[1]]],
  ['meanInterval', [[1, null]]],
  [
    'welch',
    [
      [1, 2],
      [Number.NaN, 1],
    ],
  ],
  ['holm', [[0.1, 2]]],
  ['passAtK', [3, 1, 4]],
  ['passAllK', [3, 4, 1]],
  ['sampleSize', [[0.5, 0.5]]],
  ['sampleSize', [[90, 60]]],
  ['sampleSize', [[0.5, 0.501]]],
  [
    'meanRatio',
    [
      [1, -1],
      [1, 2],
    ],
  ],
  ['sequentialDesign', [[0.9, 0.6], { alpha: 5 }]],
])('%s refuses %j instead of giving NaN', ([name, args]) => {
  expect(() => functions[name](...args)).toThrow(RangeError)
})

test('has an answer where nothing varies, or there is next to nothing', () => {
  expect(stats.welch([0.1, 0.1, 0.1], [0.1, 0.1])).toEqual({ p: 1, interval: [0, 0] })
  expect(stats.spread([])).toEqual({ n: 0, mean: null, median: null, sd: null, interval: null })
  expect(stats.spread([4])).toEqual({ n: 1, mean: 4, median: 4, sd: null, interval: null })
  expect(stats.holm([])).toEqual([])
  expect(stats.fisher(100_000, 100_000, 0, 100_000)).toBe(0)
})

test('rounds no bound to 0% or 100%, and no p to 0.05, that is not', () => {
  expect(range(stats.wilson(99, 100))).toBe('95–99.8%')
  expect(range(stats.wilson(1, 100))).toBe('0.2–5%')
  expect(range(stats.wilson(100, 100))).toBe('96–100%')
  expect([0.0496, 0.05003, 0.2308, 1e-9].map(pValue)).toEqual([
    'p = 0.0496',
    'p = 0.05003',
    'p = 0.23',
    'p < 0.001',
  ])
})
