import { expect, test } from 'vitest'
import { sampleSize, sequentialDesign } from '../../src/stats/index.ts'
import { endings, expected, scenarios } from '../support/enumerate.mjs'

const FOUR = [[[1, 0.85]], [[0.9, 0.6]], [[0.8, 0.5]], [[0.95, 0.5]]]
const OTHERS = [
  [[1, 0]],
  [[0.05, 0.35]],
  [[0, 0.1]],
  [[0.7, 0.3]],
  [[0.9, 0.5], { alpha: 0.01, power: 0.9 }],
]

test.for([...FOUR, ...OTHERS])('keeps both error rates for %j %j', ([rates, errors]) => {
  const { alpha = 0.05, power = 0.8 } = errors ?? {}
  const design = sequentialDesign(rates, errors)
  for (let step = 0; step <= 50; step++) {
    const p = Math.sin((Math.PI * step) / 100) ** 2
    expect(expected(design, [p, p], ({ different }) => different)).toBeLessThanOrEqual(alpha)
  }
  expect(expected(design, rates, () => 1)).toBeCloseTo(1, 9)
  for (const at of [rates, rates.toReversed()]) {
    const found = ({ different, k1, k2 }) => different && k1 > k2 === at[0] > at[1]
    expect(expected(design, at, found)).toBeGreaterThanOrEqual(power)
  }
})

test.for(FOUR)('takes a third fewer trials than a fixed sample for %j', ([rates]) => {
  const design = sequentialDesign(rates)
  const targets = { stated: 0.67, midpoint: 0.7, twice: 0.4 }
  for (const [name, all] of Object.entries(scenarios(rates))) {
    for (const at of all) {
      const trials = expected(design, at, ({ n }) => n)
      expect(trials / sampleSize(rates), name).toBeLessThanOrEqual(targets[name])
      expect(design.expectedN(at)).toBeCloseTo(trials, 9)
    }
  }
})

test('finds a large difference at rates far from the stated ones', () => {
  const design = sequentialDesign([1, 0.85])
  expect(expected(design, [0.6, 0.1], ({ different }) => different)).toBeGreaterThan(0.95)
})

test('treats the arms alike, and never takes a wider lead for less', () => {
  const { maxN, decide } = sequentialDesign([0.9, 0.6])
  const faults = []
  for (let n = 1; n <= maxN; n++) {
    for (let k1 = 0; k1 <= n; k1++) {
      for (let k2 = 0; k2 <= k1; k2++) {
        const decision = decide(n, k1, k2)
        const wider = [decide(n, Math.min(n, k1 + 1), k2), decide(n, k1, Math.max(0, k2 - 1))]
        const undone = decision === 'different' && (k1 === k2 || wider.some((d) => d !== decision))
        const open = n === maxN && decision === 'continue'
        if (undone || open || decide(n, k2, k1) !== decision) faults.push([n, k1, k2])
      }
    }
  }
  expect(faults).toEqual([])
})

test('reports figures that hold for the whole procedure', () => {
  const design = sequentialDesign([0.9, 0.2])
  const figures = new Map(
    endings(design, [0.5, 0.5]).map(({ n, k1, k2 }) => [
      `${[n, k1, k2]}`,
      design.figures(n, k1, k2),
    ]),
  )
  const of = ({ n, k1, k2 }) => figures.get(`${[n, k1, k2]}`)
  for (const ending of endings(design, [0.5, 0.5])) {
    expect(of(ending).p <= 0.05).toBe(ending.different)
  }
  for (const p1 of [0.03, 0.2, 0.45, 0.7, 0.9, 1]) {
    for (const p2 of [0, 0.2, 0.45, 0.9]) {
      const mean = (score) => expected(design, [p1, p2], (ending) => score(of(ending)))
      const covers = ({ interval: [low, high] }) => low <= p1 - p2 && p1 - p2 <= high
      expect(mean(({ unbiased }) => unbiased)).toBeCloseTo(p1 - p2, 9)
      expect(mean(covers)).toBeGreaterThanOrEqual(0.95)
      if (p1 !== p2) continue
      for (const level of [0.01, 0.1, 0.5])
        expect(mean(({ p }) => p <= level)).toBeLessThanOrEqual(level)
    }
  }
})

test('refuses rates that are too close, and counts that no run ends at', () => {
  expect(() => sequentialDesign([0.55, 0.45])).toThrow(/too close.* more than 300 trials an arm/)
  const design = sequentialDesign([0.9, 0.2])
  expect(() => design.decide(design.maxN + 1, 0, 0)).toThrow(`it ends by n = ${design.maxN}`)
  expect(() => design.figures(1, 1, 0)).toThrow('no run of this design ends there')
})
