import { execFileSync } from 'node:child_process'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { uniqueSleep } from '../support/processes.ts'
import {
  answerTask,
  eventually,
  experiment,
  LOGGING_AGENT,
  project,
  SOLVE,
} from '../support/project.ts'

const CI = { CI: 'true' }
const gatesOf = ({ experiments }) =>
  Object.fromEntries(experiments.flatMap(({ gates }) => gates).map((gate) => [gate.name, gate]))

test('fails each gate that checks less than its author meant, and shows no caught failure as met', async () => {
  const { run } = await project({
    'a.exp.ts': experiment(`const arm = trial('arm', { task, n: 4, agent: idle() })
      const high = () => expect(arm).toHaveRate('succeeded', { atLeast: 0.9 })
      const some = () => expect(arm.trials.length).toBe(4)
      const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms))
      gate('no matcher', () => { some(); expect(arm) })
      gate('uncalled matcher', () => { some(); expect(arm).not.toHaveRate })
      gate('bare condition', () => { expect(arm.trials.length > 9) })
      gate('late', () => { some(); wait(700).then(high).catch(() => {}) })
      gate('late microtask', () => { [1].forEach(async () => { some(); await 0; await 0; some() }) })
      gate('count', () => arm.trials.filter((trial) => trial.testsPassed).length)
      gate('list', () => arm.trials.filter((trial) => trial.testsPassed))
      gate('caught', () => { try { high() } catch {} })
      gate('awaited', async () => { await wait(10); some(); await expect(wait(1)).resolves.toBeUndefined() })
      gate('chai', () => { expect(arm.trials.length > 3).to.be.true })
      gate('true', () => arm.trials.length === 4)
      gate('throws by hand', () => { if (arm.trials.length < 4) throw new Error('few') })`),
  }).run({ env: CI, code: 1 })
  const gates = gatesOf(run)
  const failed = Object.values(gates).filter(({ status }) => status === 'failed')
  expect(
    failed.map(({ name, message }) => [name, /no matcher|await its|no verdict/.exec(message)?.[0]]),
  ).toEqual([
    ['no matcher', 'no matcher'],
    ['uncalled matcher', 'no matcher'],
    ['bare condition', 'no matcher'],
    ['late', 'await its'],
    ['late microtask', 'await its'],
    ['count', 'no verdict'],
    ['list', 'no verdict'],
  ])
  expect(gates.caught).toMatchObject({
    status: 'passed',
    message: null,
    warnings: [expect.stringMatching(/^Not met, but caught.*0\/4/)],
  })
})

test('names a task that the baseline has and the arm has lost, and shows what -u lets drop', async () => {
  const study = (run) => ({
    'a.exp.ts':
      experiment(`const arm = trial('arm', { task: 'tasks/*', n: 4, agent: command({ run: '${run}' }) })
      gate('holds', () => expect(arm).toMatchBaseline('succeeded'))`),
  })
  const p = project({ ...answerTask('tasks/other'), ...study(SOLVE) })
  await p.run({ args: ['-u'] })
  rmSync(join(p.root, 'tasks/other'), { recursive: true })
  expect(await p.bench([], CI)).toMatchObject({
    code: 1,
    said: expect.stringContaining('has tasks/other, which the arm no longer runs'),
  })
  p.write(study('true'))
  const { said } = await p.run({ args: ['-u'] })
  expect(said).toContain('is worse in succeeded on tasks/answer (from 4/4 to 0/4)')
  expect(said).toContain('no longer has tasks/other')
})

test('fails a -t that selects nothing, and runs the arms of a gate that -t selects', async () => {
  const p = project({
    'a.exp.ts':
      experiment(`const [a, b] = ['one', 'two', 'three'].map((name) => trial(name, { task, n: 2, agent: idle() }))
      gate('is high', () => expect([a, b]).toHaveRate('succeeded', { atLeast: 0.9 }))`),
  })
  expect(await p.bench(['-t', 'is hihg'], CI)).toMatchObject({
    code: 1,
    said: expect.stringContaining(
      'selects no arm or gate, so nothing was checked. Did you mean "is high"?',
    ),
  })
  const { arms, run } = await p.run({ args: ['-t', 'is high'], env: CI, code: 1 })
  expect([Object.keys(arms), gatesOf(run)['is high'].status]).toEqual([['one', 'two'], 'failed'])
})

test('picks under --changed the experiments whose inputs have changed, and no other', async () => {
  const arms = {
    rules: `files: { 'R.md': file(['RULES', 'md'].join('.')) }, agent: idle()`,
    spec: `task: 'suite/*', agent: idle()`,
    mount: `agent: command({ run: 'true', mount: 'bin' })`,
    imports: `agent: custom('agent.mjs')`,
    untouched: 'agent: idle()',
  }
  const inputs = ['RULES.md', 'suite/one/spec.md', 'bin/tool', 'helper.mjs']
  const p = project({
    ...answerTask('suite/one'),
    ...Object.fromEntries(inputs.map((path) => [path, '// one\n'])),
    '.gitignore': 'node_modules\n',
    'agent.mjs': "import './helper.mjs'\nexport default { run: async () => ({}) }",
    ...Object.fromEntries(
      Object.entries(arms).map(([name, own]) => [
        `${name}.exp.ts`,
        experiment(`trial('${name}', { task, n: 1, ${own} })`),
      ]),
    ),
  })
  const git = (line) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@t.invalid', ...line.split(' ')], {
      cwd: p.root,
    })
  for (const line of ['init -q', 'add -A', 'commit -qm one']) git(line)
  p.write(Object.fromEntries(inputs.map((path) => [path, '// two\n'])))
  git('commit -qam two')
  const { arms: ran, said } = await p.run({ args: ['--changed', 'HEAD~1'], env: CI })
  expect(Object.keys(ran).sort()).toEqual(['imports', 'mount', 'rules', 'spec'])
  expect(said).toContain('Test Files 4 passed (4)')
})

test('finds the mistake of a gate in the last file before the first has spent anything', async () => {
  const p = project({
    'agent.mjs': LOGGING_AGENT,
    'a.exp.ts': experiment(
      `trial('first', { task, n: 1, agent: custom('agent.mjs') })\n${'// Vitest runs the larger file first.\n'.repeat(20)}`,
    ),
    'z.exp.ts': experiment(`const arm = trial('arm', { task, n: 4, agent: idle() })
      gate('high', () => { expect(arm).toHaveRate('completed', { atLeast: 1 }); expect(arm).toHaveRat('succeeded') })`),
  })
  expect(await p.bench()).toMatchObject({
    code: 1,
    said: expect.stringMatching(
      /z.exp.ts: gate "high": .*toHaveRat\b.*Did you mean "toHaveRate".*No trial was started/,
    ),
  })
  expect(p.started()).toEqual([])
})

test('has trials plan find each mistake that no result could mend, and run no side effect', async () => {
  const mistakes = {
    "expect(a).toHaveRate('suceeded', { atLeast: 0.8 })": 'Did you mean "succeeded"',
    "expect(a).toHaveRate('succeeded', { atLeast: 80 })": '80 is not a rate',
    "expect(a).toHaveRate('succeeded', { atLeast: 0.9, by: 'bound' })":
      'could never pass: at n = 3',
    "expect(a).toBeat(b, 'succeeded')": 'It needs n = 4',
    "expect(a).toMatchBaseline('succeeded')": 'is missing from',
    'expect(a)': 'no matcher',
  }
  const gates = Object.keys(mistakes).map(
    (body, index) => `gate.advisory('g${index}', () => ${body})`,
  )
  const arms = `const [a, b] = ['a', 'b'].map((name) => trial(name, { task, n: 3, agent: idle() }))`
  const p = project({
    'a.exp.ts': `import { writeFileSync } from 'node:fs'\n${experiment(`${arms}\n${gates.join('\n')}
      gate('deploys', () => { expect(a).toHaveRate('succeeded', { atLeast: 1 }); writeFileSync('deployed', 'yes') })`)}`,
  })
  const { said, code } = await p.trials(['plan'], { ...CI, TRIALS_BUDGET: '1' })
  for (const [index, message] of Object.values(mistakes).entries()) {
    expect(said).toMatch(new RegExp(`gate "g${index}" will fail[^!]*${message}`))
  }
  expect(said).toMatch(/TRIALS_BUDGET is set.*Did you mean TRIALS_BUDGET_USD\?/)
  expect([code, p.read('deployed')]).toEqual([0, ''])

  p.write({
    'a.exp.ts': experiment(`${arms}\ngate('holds', () => expect(a).toMatchBaseline('succeeded'))`),
    '__baselines__/a.exp.ts.json':
      '{\n<<<<<<< HEAD\n"formatVersion": 1,\n=======\n>>>>>>> other\n}',
  })
  expect(await p.trials(['plan'])).toMatchObject({
    code: 2,
    said: expect.stringContaining('merge conflict'),
  })
})

test('says on Ctrl-C what is stored, what was spent and how to go on', async () => {
  const sleep = uniqueSleep()
  const p = project({
    'agent.mjs': LOGGING_AGENT,
    'at-3': sleep.line,
    'a.exp.ts': experiment(`trial('arm', { task, n: 5, agent: custom('agent.mjs') })`),
  })
  const { child, done } = p.startBench([], { TRIALS_SEDE: '1' })
  await eventually(sleep.alive).toBe(1)
  child.kill('SIGINT')
  const { said } = await done
  expect(said).toContain(
    'Interrupted. 2 of the 5 planned trials are stored. This run has spent $3.00. Run the same command again',
  )
  expect(said).toContain('Did you mean TRIALS_SEED?')
})
