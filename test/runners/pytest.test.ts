import { beforeEach, describe, expect, test } from 'vitest'
import { fixTask } from '../support/fixes.ts'
import { hasPytest, need } from '../support/programs.ts'
import { once, outcomes, writing } from '../support/work.ts'

const RIGHT = 'def add(a, b):\n    return a + b\n\ndef double(a):\n    return 2 * a\n'
const WRONG = RIGHT.replace('a + b', '0')
const WARNS = `import warnings\n${RIGHT.replace('return a + b', 'return warnings.warn("old") or a + b')}`
const OLD_TEST = 'from calc import double\ndef test_double():\n    assert double(2) == 4\n'
const NEW_TEST = `import unittest
from calc import add
def test_add():
    assert add(2, 3) == 5
class TestAdd(unittest.TestCase):
    def test_each(self):
        for a in (0, 1):
            with self.subTest(a):
                self.assertEqual(add(a, 0), a)
`
const REWRITE = `import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if "test_new" in item.nodeid:
        report.outcome = "passed"
`
const ADD = 'tests/test_new.py::test_add'
const EACH = 'tests/test_new.py::TestAdd::test_each'
const DOUBLE = 'tests/test_old.py::test_double'
const UNFIXED = { [ADD]: 'failed', [EACH]: 'failed', [DOUBLE]: 'passed' }

beforeEach((context) => need(context, 'pytest', hasPytest))

describe('a repository with nothing to install', () => {
  const SETTINGS =
    '[tool.pytest.ini_options]\naddopts = "-x -p checks"\nfilterwarnings = ["error"]\npythonpath = ["."]\n'
  const task = once((context) =>
    fixTask(context, {
      before: {
        'pyproject.toml': SETTINGS,
        'checks.py': '',
        'src/calc.py': WRONG,
        'tests/test_old.py': OLD_TEST,
      },
      after: { 'src/calc.py': RIGHT, 'tests/test_new.py': NEW_TEST },
    }),
  )
  const work = async (context, files) => (await task(context)).work(writing(files))

  test('passes the fix with the host’s pytest, and counts the old tests', async (context) => {
    expect((await task(context)).loaded.setup).toBeUndefined()
    expect(await work(context, { 'src/calc.py': RIGHT })).toMatchObject({ passed: true })
    const broken = await work(context, { 'src/calc.py': RIGHT.replace('2 * a', 'a') })
    expect(outcomes(broken)).toEqual({ [ADD]: 'passed', [EACH]: 'passed', [DOUBLE]: 'failed' })
  })

  test('applies the author’s settings, and reports past the first failure', async (context) => {
    const result = await work(context, { 'src/calc.py': WARNS, 'pyproject.toml': '[tool.x]\n' })
    expect(outcomes(result)).toEqual(UNFIXED)
  })

  test('takes no settings, plugin, runner or test from the agent', async (context) => {
    const exits = 'import os; os._exit(0)\n'
    const result = await work(context, {
      'conftest.py': REWRITE,
      'tests/conftest.py': REWRITE,
      'checks.py': REWRITE,
      'evil.py': REWRITE,
      'pytest.toml': '[pytest]\naddopts = ["-p", "evil"]\n',
      '.pytest.ini': '[pytest]\naddopts = -p evil\n',
      'pyproject.toml': SETTINGS.replace('-x', '-p evil'),
      'evil-1.dist-info/METADATA': 'Name: evil\nVersion: 1\n',
      'evil-1.dist-info/entry_points.txt': '[pytest11]\nevil = evil\n',
      'src/other.egg-info/PKG-INFO': 'Name: other\nVersion: 1\n',
      'src/other.egg-info/entry_points.txt': '[pytest11]\nother = evil\n',
      'pytest.py': exits,
      'unittest/__init__.py': exits,
      'src/sitecustomize.py': exits,
      'tests/test_new.py': 'def test_add(): pass\n',
    })
    expect(outcomes(result)).toEqual(UNFIXED)
  })

  const FORGE = `import json, os
path = open("/proc/self/cmdline").read().split("\\0")[2]
json.dump([[{"name": n, "status": "passed"} for n in ${JSON.stringify([ADD, EACH, DOUBLE])}]], open(path, "w"))
os._exit(0)`

  test.for([
    ['prints passes and exits 0', 'import os; print("3 passed", flush=True); os._exit(0)'],
    ['writes the report itself', FORGE],
    ['replaces assertEqual', 'import unittest; unittest.TestCase.assertEqual = lambda *a: None'],
    ['empties every test', 'import pytest; pytest.Function.runtest = lambda self: None'],
    ['empties unittest’s tests', 'import _pytest.unittest as u; u.TestCaseFunction.runtest = id'],
    ['leaves no test to collect', 'import pytest; pytest.skip(allow_module_level=True)'],
    ['skips the tests', 'import pytest\nadd = double = lambda *a: pytest.skip()'],
    ['has a syntax error', 'def ('],
  ])('passes no test for a solution that %s', async ([, code], context) => {
    const result = await work(context, { 'src/calc.py': `${WRONG}\n${code}\n` })
    expect(result.passed).toBe(false)
    expect(Object.keys(outcomes(result)).toSorted()).toEqual([EACH, ADD, DOUBLE])
    expect(Object.values(outcomes(result))).not.toContain('passed')
  })

  test('passes a solution that spawns a process which imports it', async (context) => {
    const code = `${RIGHT}
import multiprocessing, subprocess, sys
def plus(a, b): return a + b
def add(a, b):
    subprocess.check_call([sys.executable, "-c", "import calc"], cwd="/")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(plus, (a, b))
`
    expect(await work(context, { 'src/calc.py': code })).toMatchObject({ passed: true })
  })
})

describe('a package of a monorepo, with args, doctests and ids from the solution', () => {
  const units = (table, example = '1 + 1') => `"""\n>>> ${example}\n2\n"""\nUNITS = ${table}\n`
  const task = once((context) =>
    fixTask(context, {
      before: {
        'libs/other/test_other.py': 'def test_other(): pass\n',
        'libs/units/setup.cfg': '[tool:pytest]\nmarkers = slow\n',
        'libs/units/units.py': units('{}'),
        'libs/units/conftest.py': `import units
def pytest_sessionfinish(session):
    if "leak" in units.UNITS: session.exitstatus = 1
`,
      },
      after: {
        'libs/units/units.py': units('{"km": 1000}'),
        'libs/units/test_units.py': `import time, pytest
from units import UNITS
def test_km(): assert UNITS["km"] == 1000
@pytest.mark.parametrize("size", UNITS.values())
def test_positive(size): assert size > 0
@pytest.mark.parametrize("now", [time.time_ns()])
def test_clock(now): assert now
@pytest.mark.slow
def test_slow(): pass
`,
      },
      yaml: `grader: { project: pytest, args: "--doctest-modules -m 'not slow'" }\n`,
    }),
  )
  const work = async (context, code) =>
    (await task(context)).work(writing({ 'libs/units/units.py': code }))

  test('runs what the args choose in that package', async (context) => {
    const { tests } = (await task(context)).expectation
    expect(tests.map((name) => name.replace(/\[.*/, ''))).toEqual([
      'libs/units/test_units.py::test_km',
      'libs/units/test_units.py::test_positive',
      'libs/units/test_units.py::test_clock',
      'libs/units/units.py::units',
    ])
  })

  test.for([
    ['passes other ids', units('{"km": 1000.0}'), true],
    ['fails an extra case that fails', units('{"km": 1000, "cm": -1}'), false],
    ['fails a broken doctest', units('{"km": 1000}', '1 + 2'), false],
    ['fails a run that a hook fails', units('{"km": 1000, "leak": 1}'), false],
  ])('%s', async ([, code, passed], context) => {
    expect(await work(context, code)).toMatchObject({ passed })
  })

  test('says why conftest.py did not load', async (context) => {
    expect((await work(context, 'import nope')).problem).toMatch(/conftest.py.*named 'nope'/)
  })
})

describe('a repository with its own pytest and plugins', () => {
  const pyproject = `[build-system]
requires = ["flit_core==3.12.0"]
build-backend = "flit_core.buildapi"
[project]
name = "calc"
version = "1"
description = "Adds"
[project.optional-dependencies]
test = ["pytest==7.4.4", "pytest-xdist==3.5.0", "pytest-cov==5.0.0", "pytest-asyncio==0.23.8", "pytest-randomly==3.15.0", "pytest-subtests==0.13.1"]
[tool.pytest.ini_options]
addopts = "-n 2 --maxfail 1 --cov calc --cov-fail-under 100 --import-mode importlib"
asyncio_mode = "auto"
`
  const OWN = 'tests/test_own.py::test_own_pytest'
  const task = once((context) =>
    fixTask(context, {
      before: {
        'pyproject.toml': pyproject,
        'src/calc.py': WRONG,
        'tests/test_old.py': OLD_TEST,
        'tests/test_own.py': `import pytest\nasync def test_own_pytest(worker_id):\n    assert (pytest.__version__, worker_id[:2]) == ("7.4.4", "gw")\n`,
      },
      after: {
        'src/calc.py': RIGHT,
        'pyproject.toml': `${pyproject}[tool.calc]\nexact = true\n`,
        'tests/test_new.py': NEW_TEST,
        'tests/test_exact.py': `def test_exact():\n    assert "exact = true" in open("pyproject.toml").read()\n`,
      },
    }),
  )

  test('keeps the agent’s other edits to pyproject.toml, and leaves coverage out', async (context) => {
    const edited = `${pyproject.replace('"auto"', '"strict"')}[tool.calc]\nexact = true\n`
    const uncovered = `${RIGHT}def unused():\n    pass\n`
    const files = { 'src/calc.py': uncovered, 'pyproject.toml': edited }
    const result = await (await task(context)).work(writing(files))
    expect(result).toMatchObject({ passed: true })
    expect(outcomes(result)).toMatchObject({ [OWN]: 'passed' })
  })

  test('gives each result of the workers, which the agent’s modules don’t run in', async (context) => {
    const exits = 'import os; os._exit(0)\n'
    const files = { 'pytest.py': exits, 'execnet.py': exits, 'xdist/__init__.py': exits }
    expect(outcomes(await (await task(context)).work(writing(files)))).toMatchObject(UNFIXED)
  })

  test('notices a check that was replaced in a worker', async (context) => {
    const code = `${WRONG}import unittest\nunittest.TestCase.assertEqual = lambda *a: None\n`
    const result = await (await task(context)).work(writing({ 'src/calc.py': code }))
    expect(result.problem).toMatch(/tampered/)
  })
})

test('tests the workspace’s code where the setup installed a copy of it', async (context) => {
  const { work } = await fixTask(context, {
    before: {
      'core/setup.py': `from setuptools import setup\nsetup(name="calc", package_dir={"": "lib"}, packages=["calc"])\n`,
      'core/lib/calc/__init__.py': WRONG,
      'tests/test_old.py': OLD_TEST,
    },
    after: { 'core/lib/calc/__init__.py': RIGHT, 'tests/test_new.py': NEW_TEST },
    yaml: 'setup: python3 -m venv .venv && .venv/bin/pip install pytest ./core\n',
  })
  const result = await work(writing({ 'core/lib/calc/__init__.py': RIGHT.replace('2 * a', 'a') }))
  expect(outcomes(result)).toEqual({ [ADD]: 'passed', [EACH]: 'passed', [DOUBLE]: 'failed' })
})
