import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { runArms, runTrial } from '../support/engine.ts'
import { folder, writeFiles } from '../support/folders.ts'
import { answerTask, SOLVE } from '../support/project.ts'

const agent = { kind: 'command', run: SOLVE }
const scorers = (...paths) => paths.map((path) => ({ kind: 'module', path }))

/** A module that logs each call beside itself, and gives `result` as the score. */
const scorer = (name, result = `{ values: { ${name}: true } }`) => `
import { appendFileSync } from 'node:fs'
export default {
  values: { ${name}: { kind: 'rate' } },
  async score(trial, { exec }) {
    appendFileSync(new URL('calls', import.meta.url), '${name} ')
    return ${result}
  },
}`
const callsIn = (root) => readFileSync(join(root, 'calls'), 'utf8').trim()

test('shows a scorer the trial and its workspace, and stores what it says', async () => {
  const result = `{ values: { a: (await exec({ run: 'cat answer.txt; ls' })).stdout === '42\\nanswer.txt\\nnotes.txt\\n' },
    findings: [{ kind: 'seen', message: JSON.stringify([trial.prompt, trial.diff.includes('+42'),
      trial.testResults.length, trial.before.paths, trial.after.read('answer.txt'), trial.actions]) }] }`
  const root = folder({ ...answerTask(), 'a.mjs': scorer('a', result) })
  const { arms } = await runArms(root, {
    with: { agent, scorers: scorers('a.mjs') },
    without: { agent },
  })
  const [{ scores, findings }] = arms.with.trials
  expect(scores).toEqual({ a: true })
  expect(JSON.parse(findings[0].message)).toEqual([
    'Write the answer to answer.txt.\n',
    true,
    2,
    ['notes.txt'],
    '42\n',
    null,
  ])
  expect([arms.with.rates.a, arms.without.rates.a]).toMatchObject([{ count: 1, n: 1 }, { n: 0 }])
})

test('calls only the scorer that is new or edited, and runs no agent again', async () => {
  const root = folder({ ...answerTask(), 'a.mjs': scorer('a'), 'b.mjs': scorer('b') })
  const { id } = await runTrial(root, { agent, scorers: scorers('a.mjs') })
  const both = { agent, scorers: scorers('a.mjs', 'b.mjs'), checks: { lint: 'true' } }
  await runTrial(root, both)
  writeFiles(root, { 'b.mjs': scorer('b', '{ values: { b: false } }') })
  await runTrial(root, both)
  const scores = { a: true, b: false, lintPassed: true }
  expect(await runTrial(root, both)).toMatchObject({ id, reused: true, attempts: 1, scores })
  expect(callsIn(root)).toBe('a b b')
})

test.for([
  ['trial.nothing.here', 'score() of b.mjs threw: Cannot read'],
  ['{ b: true }', 'Put it under "values".'],
  ['{ values: { b: 1 } }', 'It must be true or false.'],
  ['{ values: {} }', 'values.b'],
])('keeps the trial and its other scores when a scorer gives %s', async ([result, message]) => {
  const root = folder({ ...answerTask(), 'a.mjs': scorer('a'), 'b.mjs': scorer('b', result) })
  const arm = { agent, scorers: scorers('a.mjs', 'b.mjs') }
  const failed = await runTrial(root, arm)
  expect(failed).toMatchObject({ termination: 'grader_error', testsPassed: null })
  expect(failed.detail).toContain(message)
  writeFiles(root, { 'b.mjs': scorer('b') })
  expect(await runTrial(root, arm)).toMatchObject({
    id: failed.id,
    reused: true,
    testsPassed: true,
  })
  expect(callsIn(root)).toBe('a b b')
})

test.for([
  [{}, 'its scorer is a.mjs, but there is no such file'],
  [
    { 'a.mjs': 'export default () => 1' },
    'must be an object with values, and a score(trial) method',
  ],
  [{ 'a.mjs': 'export default { values: {}, score() {} }' }, 'Name at least one'],
  [{ 'a.mjs': 'export default { values: { a: {} }, score() {} }' }, "Give { kind: 'rate' }"],
  [{ 'a.mjs': Buffer.from('\ufeff1', 'utf16le') }, 'Save it as UTF-8'],
  [
    { 'a.mjs': scorer('succeeded') },
    'a.mjs gives "succeeded", and a rate or measure has that name',
  ],
  [{ 'a.mjs': scorer('b') }, 'b.mjs gives "b", and a value of a.mjs has that name'],
])('refuses a faulty scorer before any trial: %j', async ([files, message]) => {
  const root = folder({ ...answerTask(), 'b.mjs': scorer('b'), ...files })
  await expect(runTrial(root, { agent, scorers: scorers('a.mjs', 'b.mjs') })).rejects.toThrow(
    message,
  )
})

test('compares arms on a scorer’s value, and suggests its name', async () => {
  const root = folder({
    ...answerTask(),
    'a.mjs': scorer('touched', `{ values: { touched: trial.diff !== '' } }`),
  })
  const own = { scorers: scorers('a.mjs') }
  const arms = { busy: { agent, ...own }, idle: { agent: { kind: 'idle' }, ...own } }
  const on = (name) => runArms(root, arms, { compare: [['busy', 'idle', { on: name }]] })
  expect((await on('touched')).comparisons).toMatchObject([{ on: 'touched', difference: 1 }])
  await expect(on('tuched')).rejects.toThrow('Did you mean "touched"?')
})

test('refuses a mistyped name in a comparison of an arm that is left out', async () => {
  const compare = [['a', 'absent', { on: 'suceeded' }]]
  await expect(runArms(folder(answerTask()), { a: { agent } }, { compare })).rejects.toThrow(
    'Did you mean "succeeded"?',
  )
})
