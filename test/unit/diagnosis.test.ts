import { expect, test } from 'vitest'
import { formatSummary } from '../../reporters/index.ts'
import { suspicionsOf } from '../../src/analysis/summary/suspicion.ts'
import { passagesOf } from '../../src/parts/prompt/spec/passages.ts'
import { mostRelevant } from '../../src/parts/prompt/spec/relevance.ts'
import { vagueWords } from '../../src/parts/prompt/spec/vague.ts'
import { runArms } from '../support/engine.ts'
import { folder, repository } from '../support/folders.ts'

const task = `${repository}/tasks/parse-duration`

/** An agent that hands in one of the task's mutants for each trial. */
const handingIn = (mutants, reply) => ({
  task,
  n: mutants.length,
  files: { mutants: { kind: 'file', path: `${task}/mutants` } },
  agent: {
    kind: 'command',
    run: `set -- ${mutants.join(' ')}; cp mutants/\${!TRIAL_NUMBER}/* .; echo ${reply}`,
  },
})

const printed = ({ run, arms, ...experiment }) =>
  formatSummary(
    { ...run, experiments: [{ ...experiment, arms: Object.values(arms) }] },
    { columns: 300, color: false },
  )

test('points to the test and the spec line on a task that it knows nothing about', async () => {
  const result = await runArms(folder(), {
    a: handingIn(['accepts-any-unit-order', 'accepts-any-unit-order'], 'done'),
    b: handingIn(['accepts-any-unit-order'], '完了'),
    idle: { task, agent: { kind: 'idle' } },
  })
  const [{ groups, suspicions, tests }] = result.diagnoses
  expect(groups.map(({ tests, byArm }) => [tests.length, byArm])).toEqual([
    [1, [2, 1, 0]],
    [16, [0, 0, 1]],
  ])
  expect(tests[0].passed).toEqual([0, 0, 0])
  expect(tests[1].passed).toEqual([2, 1, 0])
  expect(suspicions).toMatchObject([
    { arms: ['a', 'b'], claimedDone: 3, message: expect.stringContaining('Missing expected') },
  ])
  expect(suspicions[0].lines[0].text).toMatch(/largest unit to the smallest/)
  expect(printed(result)).toMatch(
    /spec may be silent on "refuses units that repeat[\s\S]*test\('refuses units[\s\S]*line \d+: /,
  )
})

test('groups scattered failures, and blames no spec for them', async () => {
  const result = await runArms(folder(), {
    a: handingIn(['negative-zero', 'empty-text-is-zero'], 'done'),
    b: handingIn(['accepts-any-unit-order', 'negative-zero'], 'done'),
  })
  expect(result.diagnoses[0].groups.map(({ trials }) => trials)).toEqual([2, 1, 1])
  expect(printed(result)).toContain('2 trials fail only [1] (2 claimed done).')
  expect(printed(result)).not.toContain('silent')
})

/** Each of `failures` is the tests that one trial fails, a letter each. */
const cell = (arm, failures, claim = 'done') => ({
  arm,
  spec: 'Do it.',
  counted: 10,
  claiming: 10,
  tests: [...'abcdefgh'],
  sources: {},
  groups: [...new Set(failures)].map((key) => ({
    tests: [...key],
    trials: failures.filter((one) => one === key).map(() => ({ claim })),
    messages: {},
  })),
})

test.for([
  ['twins that fail together', [cell('x', ['ab', 'ab']), cell('y', ['ab'])], ['a', 'b']],
  ['one test, with a stray other', [cell('x', ['a', 'a', 'ac']), cell('y', ['a', 'd'])], ['a']],
  ['two failures', [cell('x', ['a']), cell('y', ['a'])]],
  ['one arm of two', [cell('x', ['a', 'a', 'a', 'a']), cell('y', [])]],
  ['agents that knew', [cell('x', ['a', 'a'], 'not_done'), cell('y', ['a', 'a'], 'not_done')]],
  ['a test that only fails among others', [cell('x', ['ab', 'ac', 'ad']), cell('y', ['ae', 'af'])]],
  [
    'solutions that fail everything',
    [cell('x', ['abcdefgh', 'abcdefgh']), cell('y', ['abcdefgh'])],
  ],
])('suspects the spec, or not, for %s', ([, cells, tests]) => {
  expect(suspicionsOf(cells).map((one) => one.tests)).toEqual(tests ? [tests] : [])
})

test('finds the line of a Japanese spec', () => {
  const spec = '- 金額は1以上の整数とする。\n- 交際費には `purpose` が必要。\n- 重複は保留にする。'
  const lines = (clues) => mostRelevant(passagesOf(spec), clues).map(({ line }) => line)
  expect(lines({ name: 'hidden/a.py::test_blank_purpose' })).toEqual([2])
  expect(lines({ name: 'a.test.mjs > 重複した申請' })).toEqual([3])
  expect(lines({ name: 'unrelated' })).toEqual([])
})

test('lists vague words, but not those with an example, in code or in a heading', () => {
  const spec = `# Empty lists\n1. An empty name is refused.\n2. An empty tag, such as " ", is dropped.
3. Skip duplicates within 30 days.\n\n\`\`\`\nempty = []\n\`\`\`\n\nSet \`blank\`.\n\n目的が空なら却下する。`
  expect(vagueWords(spec).map(({ line, word }) => `${line} ${word}`)).toEqual([
    '2 empty',
    '4 duplicates',
    '4 within',
    '12 空',
  ])
})
