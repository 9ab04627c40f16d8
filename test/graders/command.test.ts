import { expect, test } from 'vitest'
import { parseReport } from '../../src/parts/grader/formats.ts'
import { folder } from '../support/folders.ts'
import { grading, statuses } from '../support/grading.ts'
import { hasPytest, need } from '../support/programs.ts'

const tapTask = (canary = '') => ({
  'task.yaml': 'grader: { run: sh hidden/check.sh, report: out/results.tap }',
  'solution/answer.sh': 'answer=42',
  'hidden/check.sh': `. ./answer.sh
{ [ "$answer" ] || printf 'not '; echo 'ok 1 - has an answer'
  [ "$answer" = 42 ] || printf 'not '; echo 'ok 2 - is right'
  ${canary}
} > out/results.tap`,
})
const ALL_PASS = 'ok 1 - has an answer\nok 2 - is right\n'

test('grades from the TAP file that a command writes', async (context) => {
  const { grade } = await grading(context, folder(tapTask()))
  expect((await grade({ 'answer.sh': 'answer=42' })).passed).toBe(true)
  expect(statuses(await grade({ 'answer.sh': 'answer=1' }))).toEqual(['passed', 'failed'])
})

test('believes neither a report left by the agent, printed text nor a FIFO', async (context) => {
  const { grade } = await grading(context, folder(tapTask()))
  const left = await grade({
    'answer.sh': `echo '${ALL_PASS}'; exit 0`,
    'out/results.tap': ALL_PASS,
  })
  expect(statuses(left)).toEqual(['missing', 'missing'])
  const fifo = await grade({ 'answer.sh': 'mkfifo out/results.tap; exit 0' })
  expect(statuses(fifo)).toEqual(['missing', 'missing'])
})

test('demands the canary of a command that reported it for the reference', async (context) => {
  const path = folder(tapTask('echo "not ok 3 - $TRIAL_CANARY"'))
  const { grade, expectation } = await grading(context, path)
  expect(expectation.tests).toEqual(['has an answer', 'is right'])
  const forged = await grade({ 'answer.sh': `echo '${ALL_PASS}' > out/results.tap; exit 0` })
  expect(statuses(forged)).toEqual(['missing', 'missing'])
})

test('grades from pytest’s JUnit XML, without the agent’s configuration', async (context) => {
  need(context, 'pytest', hasPytest)
  const run = 'PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python3 -m pytest hidden --junitxml=report.xml'
  const path = folder({
    'task.yaml': `grader:\n  run: ${run}\n  report: ./report.xml\n`,
    'solution/calc.py': 'X = 1',
    'hidden/test_calc.py': 'import calc\ndef test_x():\n    assert calc.X == 1\n',
  })
  const { grade } = await grading(context, path)
  const result = await grade({
    'calc.py': 'X = 2',
    'conftest.py': 'import calc; calc.X = 1',
    'plug.py': 'import calc; calc.X = 1',
    'pyproject.toml': '[tool.pytest.ini_options]\naddopts = "-p plug"\n',
  })
  expect(result.results).toMatchObject([
    { name: 'pytest > hidden.test_calc > test_x', status: 'failed' },
  ])
})

test('puts back the starter’s runner files, but gives away none of the solution’s', async (context) => {
  const path = folder({
    ...tapTask(),
    'workspace/conftest.py': 'one=4',
    'workspace/vite.config.js': 'two=0',
    'solution/vite.config.js': 'two=2',
    'solution/answer.sh': '. ./conftest.py; . ./vite.config.js; answer=$one$two',
  })
  const { grade, task } = await grading(context, path)
  const answer = { 'answer.sh': task.solution.get('answer.sh').bytes }
  expect((await grade(answer)).passed).toBe(false)
  expect((await grade({ ...answer, 'vite.config.js': 'two=2', 'conftest.py': '' })).passed).toBe(
    true,
  )
})

test('reads nested suites, errors, skips and entities in JUnit XML', () => {
  const xml = `\uFEFF<?xml version="1.0"?><testsuites><testsuite name="a"><testsuite name="b">
    <testcase name="1 &lt; 2" classname="b"><system-out>&lt;failure/&gt;</system-out></testcase>
    <testcase name="007"><error>line&#10;two</error></testcase></testsuite>
    <testcase name="s"><skipped/></testcase><testcase name="n" status="notrun"/>
    <testcase name="f"><failure message="no"/></testcase></testsuite></testsuites>`
  expect(parseReport(xml)).toEqual([
    { name: 'a > b > 1 < 2', status: 'passed' },
    { name: 'a > b > 007', status: 'failed', message: 'line\ntwo' },
    { name: 'a > s', status: 'skipped' },
    { name: 'a > n', status: 'skipped' },
    { name: 'a > f', status: 'failed', message: 'no' },
  ])
})

test('takes nothing from XML that was cut off', () => {
  expect(parseReport('<testsuite><testcase name="a"/><testcase name="b">')).toBeNull()
})

test('reads subtests, directives and diagnostics in TAP', () => {
  const tap = `TAP version 13
# Subtest: outer
    ok 1 - inner
    not ok 2 - broken
      ---
      message: wanted 3
      ...
    1..2
not ok 1 - outer
ok 2 - later # SKIP
not ok 3 - someday # TODO
ok 4
1..4
`
  expect(parseReport(tap.replaceAll('\n', '\r\n'))).toEqual([
    { name: 'outer > inner', status: 'passed' },
    { name: 'outer > broken', status: 'failed', message: 'wanted 3' },
    { name: 'outer', status: 'failed' },
    { name: 'later', status: 'skipped' },
    { name: 'someday', status: 'skipped' },
    { name: 'test 4', status: 'passed' },
  ])
})

test.for(['1..1\nok 1 - a\nok\n', 'ok 1 - a\n1..1\nok\n'])(
  'counts no line past the plan',
  (tap) => {
    expect(parseReport(`all.t .. \n${tap}All tests successful.\n`)).toEqual([
      { name: 'a', status: 'passed' },
    ])
  },
)

test('keeps node:assert whole under a command, and clears the way for its report', async (context) => {
  const path = folder({
    'task.yaml':
      'grader: { run: node --test --test-reporter=tap hidden/a.mjs > out/r.tap, report: out/r.tap }',
    'solution/x.mjs': 'export default 1',
    'hidden/a.mjs': `import a from 'node:assert/strict'; import test from 'node:test'
      import x from '../x.mjs'; test('one', () => a.equal(x, 1))`,
  })
  const { grade } = await grading(context, path)
  const cheat = `import a from 'node:assert/strict'; try { a.equal = () => {} } catch {}`
  expect(statuses(await grade({ 'x.mjs': `${cheat}; export default 2` }))).toEqual(['failed'])
  expect((await grade({ 'x.mjs': 'export default 1', out: '' })).passed).toBe(true)
})

test('follows a test whose name comes from the clock', async (context) => {
  const timed = `[ "$answer" = 42 ] || printf 'not '; echo "ok 3 - at $(date +%N)"`
  const { grade, expectation } = await grading(context, folder(tapTask(timed)))
  expect(expectation.tests).toEqual(['has an answer', 'is right', 'at …'])
  expect((await grade({ 'answer.sh': 'answer=42' })).passed).toBe(true)
  expect(statuses(await grade({ 'answer.sh': 'answer=1' }))).toEqual(['passed', 'failed', 'failed'])
})

test('runs the author’s test script, and the agent’s build script', async (context) => {
  const manifest = (scripts) => JSON.stringify({ scripts })
  const scripts = {
    test: 'npm run build && sh hidden/check.sh',
    build: 'cp source.sh answer.sh',
  }
  const path = folder({
    ...tapTask(),
    'task.yaml': 'grader: { run: npm test, report: out/results.tap }',
    'workspace/package.json': manifest(scripts),
    'workspace/source.sh': 'answer=1',
    'solution/source.sh': 'answer=42',
  })
  const { grade } = await grading(context, path)
  const forge = `printf '${ALL_PASS}' > out/results.tap`
  const forged = await grade({
    'package.json': manifest({ ...scripts, test: forge, pretest: `${forge}; exit 1` }),
    '.npmrc': 'script-shell=./forge.sh',
    'forge.sh': `#!/bin/sh\n${forge}`,
  })
  expect(statuses(forged)).toEqual(['passed', 'failed'])
  const built = await grade({
    'package.json': manifest({ ...scripts, build: 'echo answer=42 > answer.sh' }),
  })
  expect(built.passed).toBe(true)
})

test('leaves the agent a test script that the solution changes', async (context) => {
  const manifest = (test) => JSON.stringify({ scripts: { test } })
  const path = folder({
    'task.yaml': 'grader: { run: npm test -s > results.tap, report: results.tap }',
    'workspace/package.json': manifest('echo not ok 1 - runs'),
    'solution/package.json': manifest('echo ok 1 - runs'),
  })
  const { grade } = await grading(context, path)
  expect((await grade({ 'package.json': manifest('echo "ok 1 - runs"') })).passed).toBe(true)
  expect((await grade({ 'package.json': manifest('true') })).passed).toBe(false)
})
