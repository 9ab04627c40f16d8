import { mean } from 'simple-statistics'
import { describe, expect, test } from 'vitest'
import { exactTest } from '../../../src/stats/fisher.ts'
import { suiteDesign } from '../../../src/stats/index.ts'
import { Contest } from '../../../src/stats/suite/contest.ts'
import { trialsToDetect } from '../../../src/stats/suite/fixed.ts'
import { beyondChance, testDrawnTask } from '../../../src/stats/suite/tasks.ts'
import {
  intervalAcrossTasks,
  trialWeights,
  weightedDifference,
  weightedRate,
} from '../../../src/stats/weighted.ts'
import {
  agentsApart,
  compareOften,
  fixedPower,
  generator,
  historyOf,
  levelArms,
  passesOf,
  play,
  suiteOf,
} from '../../support/suites.mjs'

const RUNS = 1000
const apart = agentsApart(0.12, 40, generator(1))
const gap = mean(apart[0]) - mean(apart[1])
const shareOf = (runs, fits) => Array.from({ length: runs }, fits).filter(Boolean).length / runs

/** Histories that are absent, right, and as wrong as they can be. */
const HISTORIES = {
  no: () => undefined,
  true: historyOf,
  misleading: (rates) =>
    rates.map((rate) => ({ count: rate === 0 || rate === 1 ? 10 : 20, n: 20 })),
}

describe.for(Object.entries(HISTORIES))('with %s history', ([, history]) => {
  test.for(Object.entries(levelArms(generator(2))))(
    'keeps false positives down: %s',
    ([, arms]) => {
      const { different, coverage } = compareOften(Contest, arms, RUNS, (random) => ({
        detect: 0.15,
        history: history(arms[1], random),
      }))
      expect(different).toBeLessThanOrEqual(0.05)
      expect(coverage).toBeGreaterThanOrEqual(0.95)
    },
  )

  test.for([apart, apart.toReversed()])('finds a difference of detect, either way: %#', (arms) => {
    const { power, coverage } = compareOften(Contest, arms, 2 * RUNS, (random) => ({
      detect: gap,
      history: history(arms[1], random),
    }))
    expect(power).toBeGreaterThanOrEqual(0.8)
    expect(coverage).toBeGreaterThanOrEqual(0.95)
  })
})

test('finds a change that mends only tasks that have always failed', () => {
  const before = Array.from({ length: 40 }, (_, task) => (task < 20 ? 0 : task < 30 ? 1 : 0.5))
  const after = before.map((rate, task) => (task < 5 ? 0.8 : rate))
  const history = before.map((rate) => ({ count: 20 * rate, n: 20 }))
  const { power } = compareOften(Contest, [after, before], 2 * RUNS, () => ({
    detect: 0.1,
    history,
  }))
  expect(power).toBeGreaterThanOrEqual(0.8)
})

test('keeps the interval and the 5% when a budget ends the run, whenever that is', () => {
  const budget = (random) => ({ detect: 0.1, maxPairs: Math.ceil(150 * random()) })
  const { cancelling } = levelArms(generator(2))
  expect(compareOften(Contest, cancelling, RUNS, budget).different).toBeLessThanOrEqual(0.05)
  const { all, coverage } = compareOften(Contest, apart, RUNS, budget)
  expect(coverage).toBeGreaterThanOrEqual(0.95)
  expect(all.filter(({ ending }) => ending === 'limit').length).toBeGreaterThan(RUNS / 3)
})

test('passes a margin gate for an arm that is as good, and fails it for one that is a margin worse', () => {
  const passing = (arms, loss) => {
    const settings = () => ({ detect: 0.3, margins: { loss, suffice: true } })
    const { all } = compareOften(Contest, arms, RUNS, settings)
    return mean(all.map(({ interval }) => Number(interval[0] > -loss)))
  }
  expect(passing([apart[0], apart[0]], gap)).toBeGreaterThanOrEqual(0.975)
  expect(passing(apart.toReversed(), gap)).toBeLessThanOrEqual(0.025)
})

test('lets a race be won by the good variant, and seldom by one that is no better', () => {
  const [good, control] = apart
  const random = generator(3)
  const winnerOf = (variants, seed) => {
    const contest = new Contest({ tasks: 40, detect: gap, seed, variants: variants.length })
    play(contest, variants, control, random)
    return variants.findIndex((_, index) => contest.standing(index).ending === 'different')
  }
  const level = [control, control.toReversed(), control, control]
  expect(shareOf(RUNS, (_, seed) => winnerOf(level, seed) >= 0)).toBeLessThanOrEqual(0.025)
  const found = shareOf(RUNS, (_, seed) => winnerOf(level.with(2, good), seed) === 2)
  expect(found).toBeGreaterThanOrEqual(0.8)
})

test('weights an arm’s rate, which the draws would otherwise tilt', () => {
  // The tasks in doubt, which are drawn most, are also the only ones that are ever solved.
  const [a, b] = [0.6, 0.3].map((rate) => Array.from({ length: 20 }, (_, i) => (i < 6 ? rate : 0)))
  const random = generator(4)
  const runs = Array.from({ length: 400 }, (_, seed) => {
    const pairs = []
    const contest = new Contest({ tasks: 20, detect: 0.09, seed, history: historyOf(b, random) })
    play(contest, [a], b, random, (pair, x, y) => pairs.push({ ...pair, a: +x, b: +y }))
    const byTask = a.map((_, task) => pairs.filter((pair) => pair.task === task))
    const weights = trialWeights(byTask.map((own) => ({ n: own.length, first: own[0]?.weight })))
    const weighted = pairs.map((pair) => ({ ...pair, value: pair.a, weight: weights[pair.task] }))
    const difference = weightedDifference(weighted, true).interval
    return { pooled: mean(pairs.map((pair) => pair.a)), difference, ...weightedRate(weighted) }
  })
  const covers = (key, truth) =>
    mean(runs.map(({ [key]: [low, high] }) => Number(low <= truth && truth <= high)))
  expect(mean(runs.map(({ pooled }) => pooled))).toBeGreaterThan(0.21)
  expect(Math.abs(mean(runs.map(({ estimate }) => estimate)) - 0.18)).toBeLessThan(0.015)
  expect(covers('interval', 0.18)).toBeGreaterThanOrEqual(0.95)
  expect(covers('difference', 0.09)).toBeGreaterThanOrEqual(0.95)
})

test('covers the rate over all tasks of a kind, however often each of a few was run', () => {
  const random = generator(5)
  const covered = shareOf(RUNS, () => {
    const rates = suiteOf(10, random)(0)
    const tasks = rates.map((rate) => ({ value: passesOf(rate, 20, random) / 20, weight: 20 }))
    const [low, high] = intervalAcrossTasks(tasks)
    return low <= 0.5 && high >= 0.5
  })
  expect(covered).toBeGreaterThanOrEqual(0.95)
})

test('advises a fixed n that has about the power that it says', () => {
  const [a, b] = apart
  const disagreement = mean(a.map((rate, i) => (rate + b[i]) * (1 - (rate + b[i]) / 2)))
  const n = Math.ceil(trialsToDetect(disagreement, gap) / a.length)
  expect(fixedPower(exactTest, apart, n, 500)).toBeGreaterThanOrEqual(0.8)
  expect(fixedPower(exactTest, apart, n - 2, 500)).toBeLessThan(0.8)
})

test('seldom takes a drawn task for moved when none has, however long each is watched', () => {
  const random = generator(6)
  const alarms = shareOf(RUNS, () => {
    const tests = [0, 1, 2].map(() => {
      const pairs = []
      // It stops on a task as soon as that looks moved, which is the worst that draws could do.
      while (pairs.length < 60 && testDrawnTask(pairs).p > 0.05 / 3)
        pairs.push({ a: passesOf(0.5, 1, random), b: passesOf(0.5, 1, random) })
      return testDrawnTask(pairs)
    })
    return beyondChance(tests).includes(true)
  })
  expect(alarms).toBeLessThanOrEqual(0.05)
})

describe('suiteDesign', () => {
  function drive(options, outcomes, batch = 1) {
    const design = suiteDesign({ tasks: 6, detect: 0.2, seed: 1, ...options })
    const draws = []
    for (let verdict = 'continue'; ; ) {
      const tasks = Array.from({ length: batch }, () => design.draw())
      for (const task of tasks) verdict = design.record(...outcomes(task))
      draws.push(...tasks)
      if (verdict !== 'continue') return { verdict, draws, ...design.figures() }
    }
  }
  const mends = (task) => [task < 4, task < 2]

  test('gives the same draws for one seed, and others for another', () => {
    expect(drive({}, mends)).toEqual(drive({}, mends))
    expect(drive({ seed: 2 }, mends).draws).not.toEqual(drive({}, mends).draws)
  })

  test.for([1, 8, 50])(
    'has a verdict, a p and an interval that agree, in batches of %i',
    (size) => {
      const higher = drive({}, mends, size)
      expect(higher).toMatchObject({ verdict: 'different', difference: expect.closeTo(1 / 3, 0.5) })
      expect([higher.p <= 0.05, higher.interval[0] > 0]).toEqual([true, true])
      const lower = drive({}, (task) => mends(task).reverse(), size)
      expect(lower.interval[1]).toBeCloseTo(-higher.interval[0])
      const level = drive({}, (task) => [task < 3, task < 3], size)
      expect(level).toMatchObject({ verdict: 'inconclusive', p: 1 })
      expect([level.interval[0] < 0, level.interval[1] > 0]).toEqual([true, true])
    },
  )

  test('draws the tasks in doubt more often, and none never', () => {
    const design = suiteDesign({
      tasks: 2,
      detect: 0.02,
      history: [5, 10].map((count) => ({ count, n: 10 })),
    })
    const certain = shareOf(2000, () => design.draw() === 1)
    expect([certain > 0.2, certain < 0.46]).toEqual([true, true])
    expect(design.figures()).toEqual({ difference: 0, interval: [-1, 1], p: 1 })
  })

  test.for([
    [{ tasks: 0 }, 'tasks is 0'],
    [{ detect: 10 }, 'such as 0.1 for 10 points'],
    [{ seed: 0.5 }, 'seed is 0.5'],
    [{ history: [] }, 'each of the 1 tasks'],
    [{ history: [{ count: 3, n: 2 }] }, 'history[0]'],
  ])('refuses %j', ([options, fault]) => {
    expect(() => suiteDesign({ tasks: 1, detect: 0.1, ...options })).toThrow(fault)
  })

  test('refuses outcomes of no draw, and outcomes that are unknown', () => {
    const design = suiteDesign({ tasks: 1, detect: 0.1 })
    expect(() => design.record(true, false)).toThrow('Call draw() first')
    design.draw()
    expect(() => design.record(true, null)).toThrow('two booleans')
  })
})
