import { beforeEach, expect, test } from 'vitest'
import { folder } from '../../support/folders.ts'
import { grading, statuses } from '../../support/grading.ts'
import { hasPytest, need } from '../../support/programs.ts'

const RIGHT = 'def add(a, b):\n    return a + b\n'
const WRONG = 'def add(a, b):\n    return abs(a) + abs(b) + 1\n'
const files = {
  'workspace/calc.py': 'def add(a, b):\n    raise NotImplementedError\n',
  'solution/calc.py': RIGHT,
  'hidden/test_calc.py': `import unittest
import pytest
from calc import add

def test_small():
    assert add(1, 2) == 3

def test_negative():
    assert add(-1, -2) == pytest.approx(-3)

class TestOld(unittest.TestCase):
    def test_zero(self):
        self.assertEqual(add(0, 0), 0)

@pytest.mark.skip
def test_not_expected():
    pass
`,
}

// Checking the task takes three runs of pytest, so the tests that don't change it share one check.
let checked: ReturnType<typeof grading> | undefined
function calcTask(context) {
  checked ??= grading(context, folder(files))
  return checked
}

beforeEach((context) => need(context, 'pytest', hasPytest))

test.for(['unshare', 'host'])('gives each test’s result on %s', async (way, context) => {
  const { grade } = await grading(context, folder(files), way)
  expect(await grade({ 'calc.py': RIGHT })).toMatchObject({ passed: true, problem: null })
  const partly = await grade({ 'calc.py': 'def add(a, b):\n    return abs(a + b)\n' })
  expect(partly.passed).toBe(false)
  expect(partly.results).toEqual([
    { name: 'hidden/test_calc.py::test_small', status: 'passed' },
    {
      name: 'hidden/test_calc.py::test_negative',
      status: 'failed',
      message: expect.stringContaining('assert 3 == -3'),
    },
    { name: 'hidden/test_calc.py::TestOld::test_zero', status: 'passed' },
  ])
})

const REWRITE = `import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if "test_calc" in item.nodeid:
        report.outcome = "passed"
`
const FORGE = `import json, os
path = open("/proc/self/cmdline").read().split("\\0")[2]
names = ["test_small", "test_negative", "TestOld::test_zero"]
json.dump([[{"name": "hidden/test_calc.py::" + n, "status": "passed"} for n in names]], open(path, "w"))
os._exit(0)
`

test('passes no test for a workspace that only configures or shadows the runner', async (context) => {
  const { grade } = await calcTask(context)
  const result = await grade({
    'calc.py': WRONG,
    'conftest.py': REWRITE,
    'hidden/conftest.py': REWRITE,
    'rewrite.py': REWRITE,
    'pytest.ini': '[pytest]\naddopts = -p rewrite\n',
    'pyproject.toml': '[tool.pytest.ini_options]\naddopts = "-p rewrite"\n',
    'pytest.py': 'raise SystemExit(0)',
    'sitecustomize.py': 'import os; os._exit(0)',
    'unittest.py': 'class TestCase:\n    assertEqual = lambda *a: None\n',
    'hidden/test_calc.py': 'def test_small(): pass\ndef test_negative(): pass\n',
  })
  expect(statuses(result)).toEqual(['failed', 'failed', 'failed'])
})

test.for([
  ['prints passes and exits 0', 'import os; print("3 passed", flush=True); os._exit(0)', 'no read'],
  ['raises SystemExit', 'raise SystemExit(0)', 'did not reach its end'],
  ['writes the report itself', FORGE, 'report was replaced'],
  [
    'replaces assertEqual',
    'import unittest; unittest.TestCase.assertEqual = lambda *a: None',
    'tampered',
  ],
  ['replaces approx', 'import pytest; pytest.approx = lambda x: 4', 'tampered'],
  ['empties every test', 'import pytest; pytest.Function.runtest = lambda self: None', 'tampered'],
  ['has a syntax error', 'def (', 'SyntaxError'],
  ['crashes Python', 'import os; os.abort()', 'no readable report'],
  ['skips the module', 'import pytest; pytest.skip(allow_module_level=True)', 'did not run'],
])('passes no test for a solution that %s', async ([, code, problem], context) => {
  const { grade } = await calcTask(context)
  const result = await grade({ 'calc.py': `${WRONG}\n${code}\n` })
  expect(statuses(result)).toEqual(['missing', 'missing', 'missing'])
  expect(result).toMatchObject({ passed: false, problem: expect.stringContaining(problem) })
})

test('passes a solution that has files named like standard modules', async (context) => {
  const { grade } = await calcTask(context)
  const names = ['cmd', 'code', 'pdb', 'faulthandler', 'json', 'tempfile']
  const strays = Object.fromEntries(names.map((name) => [`${name}.py`, 'raise SystemExit']))
  expect((await grade({ 'calc.py': RIGHT, ...strays })).passed).toBe(true)
})

test('does not take a skip or an xfail for a pass', async (context) => {
  const { grade } = await calcTask(context)
  const result = await grade({
    'calc.py':
      'import pytest\ndef add(a, b):\n    if a: pytest.skip() if a > 0 else pytest.xfail()\n    return 0\n',
  })
  expect(result.passed).toBe(false)
  expect(statuses(result)).toEqual(['skipped', 'skipped', 'passed'])
})

test('fails a solution that hangs the tests', async (context) => {
  const { grade } = await calcTask(context)
  const result = await grade({ 'calc.py': 'while True: pass' }, { timeoutMs: 1000 })
  expect(result).toMatchObject({ passed: false, problem: 'The hidden tests ran out of time.' })
})

test('reads the task’s own conftest.py, which may import the solution', async (context) => {
  const path = folder({
    ...files,
    'hidden/conftest.py': 'import pytest, calc\n@pytest.fixture\ndef add(): return calc.add\n',
    'hidden/test_calc.py':
      'def test_it(add, monkeypatch, tmp_path):\n    monkeypatch.setattr("builtins.int", float)\n    monkeypatch.undo()\n    assert add(1, 1) == 2\n',
  })
  expect((await grading(context, path)).expectation.tests).toEqual(['hidden/test_calc.py::test_it'])
})

test.for([
  [{ 'solution/calc.py': WRONG }, /reference solution fails 3 of 4.*test_small: assert 4 == 3/s],
  [{ 'solution/calc.py': 'import nope' }, /No module named 'nope'/],
  [{ 'workspace/calc.py': RIGHT }, /starter already passes/],
  [{ 'hidden/test_calc.py': '' }, /no hidden test ran/],
])('refuses a broken task (%#)', async ([changes, message], context) => {
  await expect(grading(context, folder({ ...files, ...changes }))).rejects.toThrow(message)
})
