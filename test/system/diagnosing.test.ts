import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { repository } from '../support/folders.ts'
import { hasPytest, need } from '../support/programs.ts'
import { answerTask, experiment, project, SOLVE } from '../support/project.ts'
import { watching } from '../support/watch.ts'

test('names the one test behind every failure of the harness experiment, until one sentence is added', async (context) => {
  need(context, 'pytest', hasPytest)
  const p = project()
  const parts = [
    'experiments/harness.exp.ts',
    'experiments/setup.ts',
    'fixtures/models',
    'tasks/expense-check',
    'tasks/expense-check-basic',
  ]
  for (const part of parts) cpSync(join(repository, part), join(p.root, part), { recursive: true })
  const { after } = watching(p, { COLUMNS: '400' })
  const before = await after(() => {})
  expect(before.match(/spec may be silent on (\w+)/g)).toEqual([
    'spec may be silent on test_rejects_a_purpose_of_only_whitespace',
  ])
  expect(before).toContain('8 trials fail only [1] (8 claimed done)')
  expect(before).toMatch(
    /assert 'ok' == 'reject'[\s\S]*concerns:\s+line 33: Entertainment needs .* non-empty `purpose`/,
  )
  expect(before).toContain('× "done" can be believed')

  const spec = 'tasks/expense-check/spec.md'
  const fixed = await after(() =>
    p.write({ [spec]: `${p.read(spec)}\nA purpose of only spaces is empty.\n` }),
  )
  expect(fixed).toContain('harness: 8 trials to run, 16 reused')
  expect(fixed).toContain('✓ "done" can be believed')
  expect(fixed).not.toMatch(/silent|Failures on/)
})

const variant = (name, files) => ({
  ...answerTask(`tasks/${name}`),
  ...Object.fromEntries(
    Object.entries(files).map(([path, text]) => [`tasks/${name}/${path}`, text]),
  ),
})
const TESTS = answerTask()['tasks/answer/hidden/check.sh']
const TASKS = {
  ...variant('answer', {
    'mutants/off-by-one/answer.txt': '43\n',
    'spec.md': 'Never leave it empty.',
  }),
  ...variant('wrong', { 'solution/answer.txt': '41\n' }),
  ...variant('weak', { 'mutants/litters/junk.txt': '' }),
  ...variant('flaky', {
    'hidden/check.sh': `${TESTS}[ $(od -An -N1 -tu1 /dev/urandom) -lt 128 ] || printf 'not '; echo 'ok 3 - coin'`,
  }),
}

test('checks tasks from the command line, and says what is wrong with each', async () => {
  const p = project(TASKS)
  const { code, said } = await p.trials(['check', '--repeats', '30'])
  expect(code).toBe(1)
  expect(said).toContain(
    '✓ Mutant off-by-one is caught by "is right". ? spec.md:1: "empty" has no boundary example',
  )
  expect(said).toMatch(/tasks\/flaky × Its hidden tests are flaky.* coin passed \d+ of 30 times/)
  expect(said).toContain('× mutants/litters survives: it passes every hidden test')
  expect(said).toContain('tasks/wrong × Its reference solution fails 1 of 2 hidden tests')
  expect(said).toContain('4 tasks checked: 3 failed, 1 passed')
  const sound = await p.trials(['check', 'tasks/answer', '--json'])
  expect(sound.code).toBe(0)
  expect(JSON.parse(sound.stdout).tasks).toMatchObject([
    { reference: { repeats: 10 }, mutants: [{ caughtBy: ['is right'] }] },
  ])
})

test('checks tasks and computes the user’s own figures from an experiment file, then probes its solutions', async () => {
  const p = project({
    ...TASKS,
    'a.exp.ts': experiment(`checkTask(task); checkTask('tasks/weak')
      const brief = rate('brief', (t) => t.reply.length < 5)
      const lines = measure('added', (t) => t.diff.match(/^\\+\\d/gm).length - 2)
      const a = trial('a', { task, n: 4, agent: command({ run: '${SOLVE}; echo hi' }) })
      const b = trial('b', { task, n: 4, agent: command({ run: 'seq 42 $((43 + TRIAL_NUMBER % 2)) > answer.txt; echo hello' }) })
      compare(a, b, { on: brief }); compare(a, b, { on: 'added' })
      gate('own', () => {
        expect(a).toBeat(b, brief); expect(a).toBeat(b, lines); expect(a).toHaveRate('brief', { atLeast: 1 })
        expect(a).toHaveMean(lines, { atMost: -1 }); expect(a).toMatchBaseline(brief)
      })
      gate('fails', () => expect(b).toHaveRate(brief, { atLeast: 0.5 }))
      gate.advisory('mistyped', () => expect(b).toHaveRate('breif', { atLeast: 0.5 }))`),
    'b.exp.ts': experiment(
      `rate('odd', () => 'yes'); trial('c', { task, n: 1, agent: idle() })`,
      'other',
    ),
  })
  const { run, arms, said } = await p.run({ code: 1 })
  const [{ gates, comparisons }] = run.experiments
  expect(gates.map(({ status }) => status)).toEqual(['passed', 'failed', 'failed'])
  expect(gates[2].message).toContain('Did you mean "brief"?')
  expect(comparisons).toMatchObject([
    { on: 'brief', difference: 1 },
    { on: 'added', difference: -1.5, ratio: null },
  ])
  expect(arms.a).toMatchObject({
    rates: { brief: { count: 4 } },
    measures: { added: { all: { mean: -1 } } },
  })
  expect(p.read('__baselines__/a.exp.ts.json')).toContain('"brief": { "count": 4')
  expect(said).toContain('tasks/weak: mutants/litters survives')
  expect(said).toContain(`rate("odd"), on trial 1 of tasks/answer, gave 'yes'`)
  expect(said).toContain('Tests 3 failed | 5 passed')

  p.write({
    'probe.sh': `ls hidden ${p.root} 2>/dev/null; touch x; wc -l < answer.txt; [ $(wc -l < answer.txt) -lt 3 ]`,
  })
  const probed = await p.trials([
    'probe',
    '-t',
    '^study',
    '--file',
    'probe.sh',
    '--',
    'sh',
    'probe.sh',
  ])
  expect(probed.said).toMatch(/a 4\/4 .* b 2\/4 .* a 4 × exit 0: 1 b 2 × exit 1: 3 2 × exit 0: 2/)
})
