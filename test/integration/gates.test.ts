import { expect, test } from 'vitest'
import { experiment, project, SOLVE } from '../support/project.ts'

const ARM = `const arm = trial('arm', {
  task, n: 4, agent: command({ run: 'echo "reply $TRIAL_NUMBER"; [ $TRIAL_NUMBER = 4 ] || ${SOLVE}' }),
})`

const gatesOf = ({ experiments }) =>
  Object.fromEntries(experiments[0].gates.map((g) => [g.name, `${g.status}: ${g.message}`]))

test('passes a run whose trials fail but whose gates hold', async () => {
  const { run } = await project({
    'a.exp.ts': experiment(`
      gate('above its arm', () => expect(arm).toHaveRate('succeeded', { atLeast: 0.75 }))
      ${ARM}
      gate('negated', () => expect(arm).not.toHaveRate('succeeded', { atLeast: 0.8 }))
      gate('records', async () => {
        await Promise.resolve()
        expect(arm.trials.map((trial) => trial.reply)).toContain('reply 4\\n')
        expect(arm.trials[3].testResults[0]).toEqual({ name: 'exists', status: 'failed' })
      })`),
  }).run()
  expect(run.experiments[0].gates.map(({ status }) => status)).toEqual(Array(3).fill('passed'))
})

// A mistake that follows a reading of `trials` can't be found before they have run.
test('fails the run on a gate that does not hold, or can not decide', async () => {
  const { run, said } = await project({
    'tasks/bare/spec.md': 'No tests here.',
    'a.exp.ts': experiment(`${ARM}
      const skipped = trial.skip('skipped', { task, agent: idle() })
      const bare = trial('bare', { task: 'tasks/bare', agent: idle(), n: 1 })
      gate('low', () => expect(arm).toHaveRate('succeeded', { atLeast: 0.8 }))
      gate('negated', () => expect(arm).not.toHaveRate('succeeded', { atLeast: 0.5 }))
      gate('soft', () => { expect.soft(arm).toHaveRate('succeeded', { atMost: 0.5 }) })
      gate('skipped arm', () => expect(skipped).not.toHaveRate('completed', { atLeast: 0.5 }))
      gate('no tests', () => { bare.trials; expect(bare).not.toHaveRate('testsPassed', { atLeast: 0.5 }) })
      gate('swallowed', () => { try { skipped.trials } catch {} })
      const later = (assert) => () => { arm.trials; assert() }
      gate('never fails', later(() => expect(arm).toHaveRate('completed', { atLeast: 0 })))
      gate('never passes', later(() => expect(arm).toHaveRate('completed', { atLeast: 0.8, by: 'bound' })))
      gate.advisory('empty', () => {})
      gate('predicate', () => arm.trials.every((trial) => trial.testsPassed))
      gate('percent', later(() => expect(arm).toHaveRate('completed', { atLeast: 80 })))
      gate('typo', later(() => expect(arm).toHaveRate('sucess', { atleast: 0.5 })))`),
  }).run({ code: 1 })
  expect(run.complete).toBe(true)
  expect(said).toContain('tasks/bare has no hidden tests, so nothing checks the work.')
  expect(said).toContain('A grader reports no failed test named $TRIAL_CANARY')
  expect(gatesOf(run)).toEqual({
    low: 'failed: Arm "arm": succeeded is 3/4 (75%, 95% CI 30–95%); wanted at least 80%.',
    negated: expect.stringMatching(/^failed: .* wanted not at least 50%/),
    soft: expect.stringMatching(/^failed: .* wanted at most 50%/),
    'never fails': expect.stringMatching(/^failed: This gate could never fail: at n = 4/),
    'never passes': expect.stringMatching(/^failed: .*could never pass.* It needs n = 16\./),
    'skipped arm': expect.stringMatching(/^failed: Arm "skipped" is skipped/),
    'no tests': expect.stringMatching(/^failed: .*no data on testsPassed.*no hidden tests/),
    swallowed: expect.stringMatching(/^failed: Arm "skipped" is skipped/),
    empty: 'failed: This gate could never fail: it asserts nothing.',
    predicate: 'failed: The gate returned false.',
    percent: expect.stringMatching(/^failed: .*80 is not a rate/),
    typo: expect.stringMatching(/^failed: .*there is no rate "sucess"/),
  })
})

test('skips a gate whose arm a filter left out, and runs no trial for it', async () => {
  const { run, said } = await project({
    'a.exp.ts': experiment(`${ARM}
      trial('the check’s control', { task, n: 1, agent: idle() })
      gate('the check', () => expect(arm).not.toHaveRate('succeeded', { atLeast: 0.5 }))`),
  }).run({ args: ['-t', 'the check'] })
  expect(gatesOf(run)).toEqual({ 'the check': 'not_evaluated: Arm "arm" was not selected.' })
  expect(run.experiments[0].arms).toMatchObject([{ name: 'the check’s control' }])
  expect(said).toContain('2 skipped')
})
