import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { XMLParser } from 'fast-xml-parser'
import { expect, test } from 'vitest'
import {
  answerTask,
  config,
  experiment,
  field,
  LOGGING_AGENT,
  project,
  SOLVE,
} from '../support/project.ts'

const TWO_ARMS = experiment(`const good = trial('good', { task, agent: reference(), n: 2 })
trial('bad', { task, agent: idle(), n: 2 })
gate('good succeeds', () => expect(good).toHaveRate('succeeded', { atLeast: 1 }))`)

test('stores and exports all of a trial', async () => {
  const bench = project({
    'a.exp.ts': experiment(`trial('one', {
      task, n: 1,
      agent: command({ run: 'cat; extra/say; ${SOLVE}; echo edited > notes.txt' }),
      prompt: (spec, { number }) => '- "$(x)" ' + spec + number,
      files: { 'extra/say': '#!/bin/sh\\nprintf " 日本語"' },
    })`),
  })
  const { run, arms } = await bench.run()
  expect(run).toMatchObject({
    formatVersion: 1,
    complete: true,
    experiments: [{ name: 'study', file: 'a.exp.ts', gates: [], comparisons: [] }],
  })
  expect(arms.one).toMatchObject({ planned: 1, scripted: false, settings: { n: 1 } })
  expect(arms.one.rates.succeeded).toEqual({
    count: 1,
    n: 1,
    interval: [expect.closeTo(0.20654931, 6), 1],
  })
  const prompt = '- "$(x)" Write the answer to answer.txt.\n1'
  const [trial] = arms.one.trials
  expect(trial).toMatchObject({
    number: 1,
    task: 'tasks/answer',
    reused: false,
    attempts: 1,
    termination: 'completed',
    testsPassed: true,
    tests: { passed: 2, total: 2 },
    claim: null,
    spec: 'Write the answer to answer.txt.\n',
    prompt,
    reply: `${prompt} 日本語`,
    inputTokens: null,
    costUsd: null,
    iterations: null,
    netMs: trial.agentMs + trial.transformMs + trial.gradeMs,
    transcript: [{ type: 'command', code: 0 }],
  })
  expect(trial.diff).toBe(`--- /dev/null
+++ b/answer.txt
@@ -0,0 +1,1 @@
+42
--- a/notes.txt
+++ b/notes.txt
@@ -1,1 +1,1 @@
-starter
+edited
`)
  expect(trial.states.map(({ state }) => state)).toEqual([
    'queued',
    'sandbox_prep',
    'agent_running',
    'metrics_collecting',
    'ended',
  ])
  expect(bench.read('.trials/.gitignore')).toBe('*\n')
})

test('declares arms with each, matrix and skip, on a glob of tasks', async () => {
  const { arms, said } = await project({
    ...answerTask('tasks/other'),
    'a.exp.ts': experiment(`
      const echo = (word) => ({ task, n: 1, agent: command({ run: 'echo ' + word }) })
      trial.each(['x', 'y'])('row %s', (word) => echo(word))
      trial.each([[1, 'z']])('pair %i', (_, word) => echo(word))
      trial.skip('skipped', { mistyped: true })
      trial.skip.each(['w'])('skipped %s', echo)
      describe('nested', () => trial('all', { task: 'tasks/*', agent: idle(), n: 1 }))
      const grid = trial.matrix(
        { size: [1, 2], agent: { ref: reference(), none: idle() } },
        ({ size, agent }) => ({ task, agent, n: size }),
      )
      gate('picks arms', () => {
        expect(grid.where({ agent: 'ref' })).toHaveRate('succeeded', { atLeast: 1 })
        expect(grid.where({ agent: 'none' })).not.toHaveRate('succeeded', { atLeast: 0.5 })
        expect(grid.where({ size: 2 }).trials).toHaveLength(4)
      })`),
  }).run()
  expect(Object.keys(arms)).toEqual([
    'row x',
    'row y',
    'pair 1',
    'nested > all',
    'size=1, agent=ref',
    'size=1, agent=none',
    'size=2, agent=ref',
    'size=2, agent=none',
  ])
  expect(field(arms['pair 1'], 'reply')).toEqual(['z\n'])
  expect(field(arms['nested > all'], 'task')).toEqual(['tasks/answer', 'tasks/other'])
  expect(said).toContain('9 passed | 2 skipped')
})

test('runs one trial at a time, in blocks whose order the seed decides', async () => {
  const bench = project({
    'a.exp.ts': experiment(`trial.each(['a', 'b', 'c'])('%s', { task, agent: idle(), n: 4 })`),
    'b.exp.ts': experiment(`trial('d', { task, agent: reference(), n: 4 })`, 'other'),
  })
  const order = async (seed) => {
    const env = { TRIALS_SEED: seed, TRIALS_REUSE: 'never', VITEST_MAX_WORKERS: '4' }
    const { arms, said } = await bench.run({ env, args: ['--sequence.concurrent'] })
    expect(said).toContain(`seed ${seed}`)
    const trials = Object.values(arms)
      .flatMap((arm) => arm.trials.map((trial) => ({ ...trial, arm: arm.name })))
      .sort((a, b) => a.startedAt.localeCompare(b.startedAt))
    const moments = trials.flatMap(({ states }) => states.map(({ at }) => at))
    expect(moments).toEqual(moments.toSorted())
    const study = trials.filter(({ arm }) => arm !== 'd')
    expect(study.map(({ number }) => number).join('')).toBe('111222333444')
    return study.map(({ arm }) => arm).join('')
  }
  const first = await order('1')
  expect(new Set(first.match(/.../g)).size).toBeGreaterThan(1)
  expect(await order('1')).toBe(first)
  expect(await order('2')).not.toBe(first)
})

test.for([
  ['-t', ['-t', 'bad']],
  ['file:line', ['a.exp.ts:7']],
])('runs only the arm that %s picks, and leaves the gate unevaluated', async ([, args]) => {
  const { run, arms, said } = await project({ 'a.exp.ts': TWO_ARMS }).run({ args })
  expect(Object.keys(arms)).toEqual(['bad'])
  expect(run.experiments[0].gates).toMatchObject([{ status: 'not_evaluated' }])
  expect(said).toContain('good succeeds (not evaluated)')
})

test('finds the arms of each and matrix by their line', async () => {
  const bench = project({
    'a.exp.ts': experiment(`trial.each(['x', 'y'])('%s', { task, agent: idle(), n: 1 })
trial.matrix({ k: [1] }, () => ({ task, agent: idle(), n: 1 }))
trial('other', { task, agent: idle(), n: 1 })`),
  })
  const { arms } = await bench.run({ args: ['a.exp.ts:6', 'a.exp.ts:7'] })
  expect(Object.keys(arms)).toEqual(['x', 'y', 'k=1'])
})

test('runs only a trial.only, and nothing where CI forbids it', async () => {
  const bench = project({
    'agent.mjs': LOGGING_AGENT,
    'a.exp.ts': experiment(`trial.only('picked', { task, agent: custom('agent.mjs'), n: 1 })
      trial('other', { task, agent: idle(), n: 1 })`),
  })
  expect((await bench.bench([], { CI: 'true' })).code).toBe(1)
  expect(bench.started()).toEqual([])
  expect(Object.keys((await bench.run()).arms)).toEqual(['picked'])
})

test('feeds Vitest’s json and junit reporters, and keeps off a stdout that holds data', async () => {
  const bench = project({ 'a.exp.ts': TWO_ARMS })
  const files = ['--outputFile.junit=junit.xml', '--outputFile.json=report.json']
  await bench.run({ args: ['--reporter=json', '--reporter=junit', ...files] })
  const report = JSON.parse(bench.read('report.json'))
  expect(report).toMatchObject({ success: true, numPassedTests: 3 })
  const [, bad] = report.testResults[0].assertionResults
  expect(bad.meta.trials.rates.succeeded).toMatchObject({ count: 0, n: 2 })
  expect(bench.read('junit.xml')).toContain('2 trials: 2 completed; succeeded 0/2')

  const { stdout, stderr } = await bench.bench(['--reporter=tap-flat'])
  expect(stdout).toMatch(/^TAP version/)
  expect(stdout).not.toContain('hidden tests')
  expect(stderr).toContain('hidden tests')
})

test('keeps markup in a name inert in the JUnit report', async () => {
  const name = '</testcase><b a="1">&'
  const bench = project({
    'a.exp.ts': experiment(`trial(${JSON.stringify(name)}, { task, agent: idle(), n: 1 })`),
  })
  await bench.run({ args: ['--reporter=junit', '--outputFile=junit.xml'] })
  const xml = new XMLParser({ ignoreAttributes: false }).parse(bench.read('junit.xml'), true)
  expect(xml.testsuites.testsuite.testcase['@_name']).toBe(`study > ${name}`)
})

const UNIT_TEST = `import { test, expect } from 'vitest'; test('unit', () => expect(1).toBe(1))`

test('spends nothing on a bare vitest beside unit tests, and runs when asked', async () => {
  const bench = project({
    'vitest.config.ts': config({}, `{ test: { name: 'unit' } }, { test: { name: 'e2e' } },`),
    'unit.test.ts': UNIT_TEST,
    'agent.mjs': LOGGING_AGENT,
    'a.exp.ts': experiment(`trial('paid', { task, agent: custom('agent.mjs'), n: 1 })`),
  })
  for (const args of [['run'], ['run', '--project', '!e2e'], ['run', '--exclude', 'b.exp.ts']]) {
    const { code, said } = await bench.vitest(args).done
    expect(code).toBe(0)
    expect(said).toContain('npx vitest --project bench')
  }
  expect(bench.started()).toEqual([])
  expect(existsSync(join(bench.root, '.trials'))).toBe(false)

  await bench.vitest(['run', 'a.exp.ts']).done
  expect(bench.started()).toEqual([1])
  const all = await bench.vitest(['run'], { TRIALS_RUN: '1', TRIALS_REUSE: 'never' }).done
  expect(all.said).toContain('Tests 3 passed')
  expect(bench.started()).toEqual([1, 1])
})

test('runs on a bare vitest where there is nothing else, but displaces no unit test', async () => {
  const bench = project({
    'vitest.config.ts': `import { trials } from 'vitest-trials/config'
      export default { plugins: [trials()] }`,
    'a.exp.ts': TWO_ARMS,
  })
  expect((await bench.vitest(['run']).done).said).toContain('Tests 3 passed')
  const root = (test) => `import { trials } from 'vitest-trials/config'
    export default { plugins: [trials()], test: ${JSON.stringify(test)} }`
  const inheriting = ['unit', 'bench'].map((name) => ({ extends: true, test: { name } }))
  bench.write({
    'unit.test.ts': UNIT_TEST,
    'listed.config.ts': root({ include: ['*.test.ts'] }),
    'inherited.config.ts': root({ projects: inheriting }),
  })
  for (const name of ['vitest', 'listed', 'inherited']) {
    const { code, said } = await bench.vitest(['run', '--config', `${name}.config.ts`]).done
    expect(code, name).toBe(1)
    expect(said).toMatch(/(unit.test.ts|inherit it). Give it a project of its own/)
  }
})

test('exports, from the root, the run of a project in a folder of its own', async () => {
  const { arms } = await project({
    'vitest.config.ts': `export default { test: { projects: ['sub'] } }`,
    'sub/vitest.config.ts': `import { trials } from 'vitest-trials/config'
      export default { plugins: [trials()], test: { name: 'bench' } }`,
    'sub/a.exp.ts': TWO_ARMS,
    ...answerTask('sub/tasks/answer'),
  }).run()
  expect(Object.keys(arms)).toEqual(['good', 'bad'])
})

test('starts no agent for vitest list', async () => {
  const bench = project({ 'a.exp.ts': TWO_ARMS })
  await bench.vitest(['list', '--project', 'bench']).done
  expect(existsSync(join(bench.root, '.trials'))).toBe(false)
})

test('exports from the store that the option or the variable names', async () => {
  const bench = project({ 'vitest.config.ts': config({ store: 'results' }), 'a.exp.ts': TWO_ARMS })
  const none = await bench.trials(['export'])
  expect(none.code).toBe(2)
  expect(none.stderr).toContain('Run an experiment first')
  const printed = async (...args) => JSON.parse((await bench.trials(...args)).stdout)
  const first = await bench.run()
  expect(await printed(['export', '--format', 'json'])).toEqual(first.run)
  expect(existsSync(join(bench.root, 'results/trials.db'))).toBe(true)
  const env = { TRIALS_STORE: 'other/my.db' }
  const { run, arms } = await bench.run({ env })
  expect(await printed(['export'], env)).toEqual(run)
  expect(await printed(['export', '--store', 'results'], env)).toEqual(first.run)
  expect(existsSync(join(bench.root, 'other/my.db'))).toBe(true)
  expect(arms.good.reused).toBe(0)
})
