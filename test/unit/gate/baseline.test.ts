import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { readBaselines, writeBaselines } from '../../../src/analysis/baseline/file.ts'
import { testRegression } from '../../../src/analysis/baseline/regression.ts'
import { judgeBaseline } from '../../../src/analysis/gate/baseline.ts'
import { LOST, measuring, onTasks, scoring, some, witness } from '../../support/figures.ts'
import { folder, writeFiles } from '../../support/folders.ts'
import { failureRate } from '../../support/regressions.mjs'

const DEMAND = { on: 'succeeded', alpha: 0.05, experiment: 'study', negated: false }

/** Writes a baseline of these trials, and gives a gate against it. */
function against(trials, on = 'succeeded') {
  const file = { shown: 'base.json', update: 'all', baselines: [], problem: null }
  const first = judgeBaseline(witness(trials), { ...DEMAND, on }, file)
  function gate(now, { update = 'none', arm = {}, ...demand } = {}) {
    return judgeBaseline(
      witness(now, arm),
      { ...DEMAND, on, ...demand },
      Object.assign(file, { update }),
    )
  }
  return Object.assign(gate, { first, file })
}

test.for([[[0.5]], [[0.7]], [[0.9]], [[0.9, 0.5, 0.7]], [Array(8).fill(0.6)]])(
  'fails an unchanged agent at %j in at most 5% of runs',
  ([rates]) => {
    for (const n of [5, 20])
      expect(failureRate(testRegression, rates, rates, n)).toBeLessThanOrEqual(0.05)
  },
)

test('catches a drop from 90% to 40%, and one of three tasks falling to 0%, at n = 20', () => {
  expect(failureRate(testRegression, [0.9], [0.4], 20)).toBeGreaterThanOrEqual(0.9)
  for (const p of [0.9, 0.5]) {
    expect(failureRate(testRegression, [p, p, p], [p, 0, p], 20)).toBeGreaterThanOrEqual(0.9)
  }
})

test('passes noise, says what it could have missed, and fails a regression', () => {
  const gate = against(scoring(18, 20))
  expect(gate(scoring(15, 20))).toMatchObject({
    passes: true,
    message: expect.stringContaining('could have missed a drop of up to 38 points'),
  })
  expect(gate(scoring(8, 20))).toMatchObject({
    passes: false,
    message: expect.stringMatching(
      /is 8\/20, against 18\/20 in the baseline.* A significant regression/,
    ),
  })
  expect([15, 8].map((k) => gate(scoring(k, 20), { negated: true }).passes)).toEqual([false, true])
  expect(against(scoring(8, 20))(scoring(20, 20)).passes).toBe(true)
})

test('names a task that fell, though others rose as much', () => {
  expect(against(onTasks([20, 10, 10], 20))(onTasks([0, 20, 20], 20))).toMatchObject({
    passes: false,
    message: expect.stringContaining('by itself: t0 (0/20, from 20/20)'),
  })
})

test('demands proof of no such drop where there is a margin', () => {
  const small = against(scoring(16, 20))
  expect(small(scoring(16, 20), { margin: 0.15 })).toMatchObject({
    passes: false,
    message: expect.stringContaining('A drop of 15 points is not ruled out'),
  })
  const large = against(scoring(900, 1000))
  expect([{}, { margin: 0.1 }].map((more) => large(scoring(860, 1000), more).passes)).toEqual([
    false,
    true,
  ])
  expect(() => against(some(20))(some(20), { margin: 0.1 })).toThrow(
    /could never pass.* needs n = 35\./,
  )
})

test('fails on a measure that rose, and not on one that fell or only rounds otherwise', () => {
  const costing = (...values) => measuring('costUsd', values)
  const gate = against(costing(4, 5, 6, 5), 'costUsd')
  expect([gate(costing(8, 9, 8, 9)).passes, gate(costing(1, 2, 1, 2)).passes]).toEqual([
    false,
    true,
  ])
  const constant = () => some(20, { costUsd: 0.1 + 0.2 })
  expect(against(constant(), 'costUsd')(constant()).passes).toBe(true)
})

test('never tests the baseline’s own trials against it', () => {
  const own = scoring(18, 20)
  const gate = against(own)
  const same = { passes: true, message: expect.stringContaining('unchanged, not retested') }
  for (const trials of [own, own.slice(0, 10), [...own, ...scoring(0, 1)]]) {
    expect(gate(trials, { margin: undefined })).toMatchObject(same)
  }
  expect(gate(own, { negated: true }).passes).toBe(false)
  expect(gate([...own, ...scoring(1, 10)]).message).toContain('is 1/10, against 18/20')
})

test('writes as snapshots are written, and never under .not', () => {
  const gate = against(onTasks([18], 20))
  expect(gate.first.message).toContain('Baseline written to base.json')
  const added = onTasks([2, 20], 20)
  expect(() => gate(added)).toThrow('on tasks/t1 is missing from base.json. Run it with -u')
  expect(() => gate(added, { update: 'all', negated: true })).toThrow('is missing')
  expect(gate(added, { update: 'new' }).passes).toBe(false)
  expect(gate.file.baselines.map(({ rates }) => rates.succeeded.count)).toEqual([18, 20])
  expect(gate(added, { update: 'all' })).toMatchObject({
    passes: true,
    message: expect.stringContaining('in place of 38/40'),
  })
})

test.for([false, true])('refuses a baseline that proves nothing, negated: %s', (negated) => {
  const gate = against(scoring(18, 20))
  const tasks = [{ name: 'tasks/orders', n: 20, gradedBy: 'beef' }]
  const refused = (more) => () => gate(scoring(18, 20), { negated, update: 'new', ...more })
  expect(refused({ arm: { tasks } })).toThrow('was graded by other tests')
  expect(refused({ arm: { scripted: true } })).toThrow('is of a real model')
  expect(refused({ arm: { stopEarly: { by: 'comparison' } } })).toThrow('stops on its results')
  const never = `could never ${negated ? 'pass' : 'fail'}`
  expect(() => against(scoring(0, 20))(scoring(0, 20), { negated })).toThrow(never)
  const tiny = against(some(2))
  expect(tiny.first.warnings).toEqual([expect.stringContaining('could never fail')])
  expect(() => tiny(some(2), { negated })).toThrow(never)
})

test('warns where it would fail if discarded attempts counted', () => {
  const { passes, warnings } = against(some(10))(some(10, { discarded: [LOST] }))
  expect([passes, warnings]).toEqual([true, [expect.stringContaining('10 discarded attempts')]])
})

test('reads its file back as editors save it, and names the line of a fault', () => {
  const root = folder()
  const path = 'x/__baselines__/a.exp.ts.json'
  const { baselines } = against(onTasks([3, 4], 5)).file
  writeBaselines(root, 'x/a.exp.ts', baselines)
  const text = readFileSync(join(root, path), 'utf8')
  const read = (saved) => {
    writeFiles(root, { [path]: saved })
    return readBaselines(root, 'x/a.exp.ts')
  }
  for (const saved of [
    text,
    `\uFEFF${text.replaceAll('\n', '\r\n')}`,
    text.replace(/^ +/gm, '\t'),
  ]) {
    expect(read(saved)).toEqual({ shown: path, baselines, problem: null })
  }
  for (const [saved, fault] of [
    [text.replace('"count": 3', '"count": 6'), /json:\d+: .*count is above its n/],
    [text.replace('"formatVersion": 1', '"formatVersion": 2, "more": 1'), /Upgrade vitest-trials/],
    [text.replace('tasks/t1', 'tasks/t0'), /the same experiment, arm and task/],
    [text.replace('"rates"', '\n<<<<<<< HEAD\n"rates"'), /json:\d+: .*Restore the file from git/s],
  ]) {
    expect(read(saved).problem).toMatch(fault)
  }
})
