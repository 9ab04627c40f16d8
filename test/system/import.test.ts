import { join } from 'node:path'
import { expect, test } from 'vitest'
import { commit, git } from '../support/git.ts'
import { hasPytest, need } from '../support/programs.ts'
import { project } from '../support/project.ts'

const TESTS = `import pytest
from calc import half
def test_old(): assert half(0) == 0
@pytest.mark.parametrize('n', [1], ids=['one apple'])
def test_odd(n): assert half(n) == 0.5
def test_unlisted(): assert half.__doc__
`

function rowIn(root) {
  const repo = join(root, 'clones/team__calc')
  const base = commit(repo, {
    'calc.py': 'def half(n):\n    return n // 2\n',
    'tests/test_calc.py': '',
  })
  commit(repo, {
    'calc.py': 'def half(n):\n    "Half."\n    return n / 2\n',
    'tests/test_calc.py': TESTS,
  })
  const patchOf = (path) => `${git(repo, 'diff', base, 'HEAD', '--', path)}\n`
  return {
    instance_id: 'team__calc-1',
    repo: 'team/calc',
    base_commit: base,
    patch: patchOf('calc.py'),
    test_patch: patchOf('tests'),
    problem_statement: 'half(1) is 0.\r\n',
    FAIL_TO_PASS: '["tests/test_calc.py::test_odd[one"]',
    PASS_TO_PASS: ['tests/test_calc.py::test_old', '[100%]'],
  }
}

test('imports a row whose listed tests alone count, and keeps an edited task', async (context) => {
  need(context, 'pytest', hasPytest)
  const p = project()
  const row = rowIn(p.root)
  const lines = [
    row,
    { ...row, instance_id: 'b', patch: undefined },
    { ...row, repo: 'swesmith/calc' },
  ]
  p.write({
    'rows.jsonl': `\uFEFF${lines.map((one) => JSON.stringify(one)).join('\r\n')}\r\n{"cut`,
  })
  const importing = (file) =>
    p.trials(['import', file, '--clones', 'clones', '--output', 'swe', '--json'])
  const { code, stdout } = await importing('rows.jsonl')
  expect([code, JSON.parse(stdout)]).toMatchObject([
    1,
    {
      tasks: [{ folder: 'swe/team__calc-1', kept: false }],
      refused: [/rows.jsonl:2.*patch/, /:3 .*SWE-smith/, /:4 is not valid JSON/].map((text) =>
        expect.stringMatching(text),
      ),
    },
  ])

  const arms = ["lazy:command=sed -i 's|//|/|' calc.py", 'idle', 'reference'].flatMap((arm) => [
    '--arm',
    arm,
  ])
  const run = await p.trials(['run', 'swe/*', ...arms, '-n', '1', '--json'])
  const trials = JSON.parse(run.stdout).experiments[0].arms.map((arm) => arm.trials[0])
  expect(trials.map(({ tests }) => `${tests.passed}/${tests.total}`)).toEqual(['2/2', '1/2', '2/2'])
  expect(trials[0].prompt).toBe('half(1) is 0.\n')

  p.write({ 'rows.json': JSON.stringify([row], null, 2), 'swe/team__calc-1/spec.md': 'Mine.' })
  expect([(await importing('rows.json')).code, p.read('swe/team__calc-1/spec.md')]).toEqual([
    0,
    'Mine.',
  ])
})
