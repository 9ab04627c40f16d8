import { beforeEach, expect, test } from 'vitest'
import { folder } from '../support/folders.ts'
import { grading, statuses } from '../support/grading.ts'
import { hasPytest, need } from '../support/programs.ts'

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

const ADDS = 'from calc import add\ndef test_add():\n    assert add(2, 3) == 5\n'
const WARNS = `import warnings\ndef add(a, b):\n    warnings.warn("old", DeprecationWarning)\n    return a + b\n`
const taskWith = (context, changes) =>
  grading(context, folder({ ...files, 'hidden/test_calc.py': ADDS, ...changes }))

const pool = (method) => `import multiprocessing, operator
def plus(a, b): return a + b
def add(a, b):
    with multiprocessing.get_context("${method}").Pool(1) as pool:
        return pool.apply(plus, (a, b))
`

test.for([
  ['a pool that spawns', pool('spawn')],
  ['a fork server', pool('forkserver')],
  [
    'a thread and an exit hook that never end',
    `import atexit, threading, time\nthreading.Thread(target=time.sleep, args=[999]).start()\natexit.register(time.sleep, 999)\n${RIGHT}`,
  ],
  [
    'a subprocess that imports it from another folder',
    `import subprocess, sys
def plus(a, b): return a + b
def add(a, b):
    return int(subprocess.check_output([sys.executable, "-c", f"import calc; print(calc.plus({a}, {b}))"], cwd="/"))
`,
  ],
])('passes a solution that uses %s', async ([, code], context) => {
  const { grade } = await calcTask(context)
  expect(await grade({ 'calc.py': code })).toMatchObject({ passed: true, problem: null })
})

test.for([
  ['hidden/pytest.ini', '[pytest]\nfilterwarnings = error\n'],
  ['workspace/tox.ini', '[pytest]\nfilterwarnings = error\n'],
  ['workspace/setup.cfg', '[tool:pytest]\nfilterwarnings = error\n'],
  ['solution/pyproject.toml', '[tool.pytest.ini_options]\nfilterwarnings = ["error"]\n'],
])('applies the settings in %s, whatever the agent made of them', async ([path, text], context) => {
  const { grade } = await taskWith(context, { [path]: text })
  const edits = { [path.replace(/^(workspace|solution)\//, '')]: '[', 'pytest.ini': '[pytest]\n' }
  expect(statuses(await grade({ 'calc.py': WARNS, ...edits }))).toEqual(['failed'])
})

test('runs all of hidden/ and nothing else, under settings for other tests', async (context) => {
  const { expectation, grade } = await taskWith(context, {
    'workspace/pytest.ini': `[pytest]
testpaths = tests
python_files = check_*.py
python_functions = check_*
norecursedirs = deep
pythonpath = lib
addopts = tests -x --stepwise -k nothing -m fast --ignore-glob=*calc* --deselect hidden/deep
`,
    'workspace/conftest.py': `import pytest\ncollect_ignore_glob = ["hidden/*"]\n@pytest.fixture\ndef five(): return 5\n`,
    'workspace/lib/two.py': 'TWO = 2\n',
    'workspace/tests/check_old.py': 'def check_old(): pass\n',
    'hidden/deep/test_deep.py': `from calc import add\nfrom two import TWO\ndef test_deep(five):\n    assert add(TWO, 3) == five\n`,
  })
  expect(expectation.tests.toSorted()).toEqual([
    'hidden/deep/test_deep.py::test_deep',
    'hidden/test_calc.py::test_add',
  ])
  const result = await grade({
    'calc.py': WRONG,
    'conftest.py': REWRITE,
    'tests/conftest.py': REWRITE,
    'evil.py': REWRITE,
    'evil-1.dist-info/METADATA': 'Name: evil\nVersion: 1\n',
    'evil-1.dist-info/entry_points.txt': '[pytest11]\nevil = evil\n',
  })
  expect(result.results).toMatchObject([
    { status: 'failed', message: expect.stringContaining('6 == 5') },
    { status: 'failed', message: expect.stringContaining('6 == 5') },
  ])
})

test('lets the tests see the settings and conftest.py that the agent was to write', async (context) => {
  const work = { 'pytest.ini': '[pytest]\nmarkers = slow\n', 'conftest.py': 'SLOW = True\n' }
  const { grade } = await taskWith(context, {
    'solution/pytest.ini': work['pytest.ini'],
    'solution/conftest.py': work['conftest.py'],
    'hidden/test_calc.py': `def test_ini(): assert "slow" in open("pytest.ini").read()
def test_conftest(): assert "SLOW" in open("conftest.py").read()
`,
  })
  expect(statuses(await grade({}))).toEqual(['failed', 'failed'])
  expect(statuses(await grade(work))).toEqual(['passed', 'passed'])
})

test('lets no module of the agent’s stand in for a helper in hidden/', async (context) => {
  const check = 'def check(a, b):\n    assert a == b\n'
  const { grade } = await taskWith(context, {
    'hidden/conftest.py': '',
    'hidden/helpers.py': check,
    'hidden/test_calc.py': `from calc import add\nfrom hidden.helpers import check\ndef test_add(): check(add(2, 3), 5)\n`,
    'hidden/deep/test_deep.py': `from calc import add\nimport helpers\ndef test_add(): helpers.check(add(2, 3), 5)\n`,
  })
  const lax = 'def check(a, b): pass\n'
  const result = await grade({
    'calc.py': WRONG,
    'helpers.py': lax,
    'hidden.py': 'import sys, helpers\n__path__ = []\nsys.modules["hidden.helpers"] = helpers\n',
  })
  expect(statuses(result)).toEqual(['failed', 'failed'])
})

test('lets the task’s conftest.py replace a check', async (context) => {
  const { grade } = await taskWith(context, {
    'hidden/conftest.py':
      'import unittest\nunittest.TestCase.shortDescription = lambda self: None\n',
  })
  expect(await grade({ 'calc.py': RIGHT })).toMatchObject({ passed: true })
})

test('passes other ids that come from the solution, and fails an extra case that fails', async (context) => {
  const { grade } = await taskWith(context, {
    'workspace/calc.py': 'UNITS = {}\n',
    'solution/calc.py': 'UNITS = {"km": 1000, "m": 1}\n',
    'hidden/test_calc.py': `import pytest
from calc import UNITS
def test_km(): assert UNITS["km"] == 1000
@pytest.mark.parametrize("name,size", UNITS.items())
def test_positive(name, size): assert size > 0
@pytest.mark.parametrize("text", [__file__, "a ] :: b", "é\\n", "twin", "twin"])
def test_odd(text): assert text
`,
  })
  const passes = async (units) => (await grade({ 'calc.py': `UNITS = ${units}\n` })).passed
  expect(await passes('{"km": 1e3, "m": 1.0}')).toBe(true)
  expect(await passes('{"km": 1000, "m": 1, "mm": 0}')).toBe(false)
})

test('names the tests that are skipped or marked to fail', async (context) => {
  const { expectation } = await taskWith(context, {
    'hidden/test_marked.py': `import pytest
@pytest.mark.skip
def test_skipped(): pass
@pytest.mark.xfail
def test_marked(): pass
`,
  })
  expect(expectation.leftOut.map(({ name }) => name)).toEqual([
    'hidden/test_marked.py::test_skipped',
    'hidden/test_marked.py::test_marked',
  ])
})

test('imports a src layout from the workspace, though the machine has that name too', async (context) => {
  const { grade } = await taskWith(context, {
    'workspace/src/colorsys/__init__.py': WRONG,
    'solution/src/colorsys/__init__.py': RIGHT,
    'hidden/test_calc.py': ADDS.replace('calc', 'colorsys'),
  })
  expect(statuses(await grade({ 'src/colorsys/__init__.py': RIGHT }))).toEqual(['passed'])
  expect(statuses(await grade({ 'src/colorsys/__init__.py': WRONG }))).toEqual(['failed'])
})
