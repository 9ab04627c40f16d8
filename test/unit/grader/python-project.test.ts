import { parse } from 'smol-toml'
import { describe, expect, test } from 'vitest'
import { treeOf } from '../../../src/base/files/tree.ts'
import { pytestRunner } from '../../../src/parts/grader/project/python/pytest.ts'

function open(files, { cwd = '', args = '', fix = {} } = {}) {
  const [starter, reference] = [treeOf(files), treeOf({ ...files, ...fix })]
  return pytestRunner.open({ starter, reference, cwd, args })
}

test.for([
  [['tests/test_a.py'], ''],
  [['libs/b/tests/test_b.py'], 'libs/b'],
  [['libs/b/tests/data.json'], 'libs/b'],
  [['libs/b/tests/test_b.py', 'tests/test_a.py'], ''],
  [['libs/c/check_c.py'], 'libs/c'],
  [['web/test/a.test.js'], undefined],
  [[], ''],
])('runs the tests among %j in %j', ([paths, folder]) => {
  const files = {
    'tests/test_a.py': '',
    'tests/pytest.ini': '',
    'libs/b/pyproject.toml': '',
    'libs/b/tests/test_b.py': '',
    'libs/c/tox.ini': '[pytest]\npython_files = check_*.py\n',
    'libs/c/check_c.py': '',
    'web/test/a.test.js': '',
  }
  expect(pytestRunner.locate(treeOf(files), paths)).toBe(folder)
})

test.for([
  ['', ['a/test_a.py', 'a_test.py', 'a/conftest.py'], ['a/testing.py', 'test_a.txt']],
  ['testpaths = testing src', ['testing/util.py', 'src/test_a.py'], ['src/a.py', 'b/test_a.py']],
  ['python_files = *.py', ['spec/a.py', 'test_a.py'], ['src/a.py']],
  ['python_files =\n  tests.py\n  *_spec.py', ['app/tests.py', 'a_spec.py'], ['test_a.py']],
])('tells tests from source under %j', ([settings, tests, source]) => {
  const { isTestFile } = open({ 'pytest.ini': `[pytest]\n${settings}\n` })
  expect([...tests, ...source].filter(isTestFile)).toEqual(tests)
})

describe('whose files are graded', () => {
  test('gives the author what configures or stands in for pytest and the tests’ helpers', () => {
    const files = {
      'ci.ini': '[pytest]\npythonpath = lib\naddopts = -p checks -p pytest_mine.plugin\n',
      'checks.py': '',
      'src/pytest_mine/plugin.py': '',
      'tests/helpers.py': '',
      'tests/test_a.py': 'import os, helpers\nimport pytest_mine\n',
    }
    const { ownerOf } = open(files, { args: '-c ci.ini', fix: { 'src/pytest_mine/core.py': '' } })
    const authors = ['ci.ini', 'a/b/pytest.toml', 'checks.py', 'checks/__init__.py', 'helpers.py']
    authors.push('lib/pytest_cov/plugin.py', 'src/sitecustomize.py', '_pytest/a.py', 'pluggy.pyc')
    const agents = ['src/pytest_mine/plugin.py', 'src/app/pytest.py', 'app/helpers.py', 'util.py']
    expect([...authors, ...agents].filter((path) => ownerOf(path) === 'author')).toEqual(authors)
  })

  const merge = (name, authors, agents) => open({}).ownerOf(`a/${name}`)(authors, agents)
  const STRICT = '[tool.pytest.ini_options]\nxfail_strict = true\n'

  test('leaves a file as it is where pytest’s part is the author’s', () => {
    const agents = `# Mine\n[project]\ndependencies = ["six"]\n${STRICT}`
    expect(merge('pyproject.toml', STRICT, agents)).toBe(agents)
    expect(merge('pyproject.toml', '[project]\n', undefined)).toBeUndefined()
    expect(merge('tox.ini', '[pytest]\na=1\n', '[pytest]\na=1\n\n[x]\n')).toBe(
      '[pytest]\na=1\n\n[x]\n',
    )
  })

  test('takes pytest’s tables from the author, and the rest from the agent', () => {
    const agents = 'tool.pytest.addopts = ["-p", "evil"]\ntool.pytest_env.A = "1"\ntool.x.y = 1.0\n'
    const merged = merge('pyproject.toml', STRICT, agents)
    expect(parse(merged)).toEqual({ tool: { ...parse(STRICT).tool, x: { y: 1 } } })
    expect(merged).toContain('y = 1.0')
    expect(parse(merge('pyproject.toml', STRICT, undefined))).toEqual(parse(STRICT))
  })

  test('keeps a broken pyproject.toml broken for every parser', () => {
    expect(merge('pyproject.toml', STRICT, `${STRICT}a = `)).toMatch(/^This file is not TOML/)
  })

  test.for([
    '[tool:pytest]\naddopts = -p evil\n',
    '[tool:pytest] ; mine\naddopts = -p evil\n',
    '# a\f[tool:pytest]\raddopts = -p evil\n',
  ])('drops the section in %j', (section) => {
    const merged = merge('setup.cfg', '[tool:pytest]\na = 1\n', `[metadata]\nname = b\n${section}`)
    expect(merged).toMatch(/^\[metadata\]\nname = b\n.*\[tool:pytest\]\na = 1\n$/s)
    expect(merged).not.toContain('evil')
  })
})

describe('the inferred setup', () => {
  const PACKAGE = '[build-system]\n[project]\nname = "a"\n'
  const EXTRAS = `${PACKAGE}[project.optional-dependencies]\ngpu = ["torch"]\ntests = ["pytest"]\ndev = ["ruff"]\n`
  const GROUPS = `${PACKAGE}[dependency-groups]\nbase = ["six>=1"]\ndev = ["pytest", { include-group = "base" }]\n`

  test.for([
    [{ 'pyproject.toml': EXTRAS }, "pip install -e '.[tests]' &&"],
    [{ 'pyproject.toml': GROUPS }, "pip install -e . pytest 'six>=1' &&"],
    [{ 'setup.py': 'setup(extras_require={"test": ["pytest"]})' }, "-e '.[test]' &&"],
    [
      { 'setup.py': '', 'tox.ini': '[testenv]\ndeps =\n  pytest\n  py27: mock\n' },
      '-e . pytest &&',
    ],
    [{ 'pyproject.toml': '[project]\ndependencies = ["six"]\n' }, 'pip install pytest six; }'],
    [
      { 'requirements.txt': '', 'requirements-dev.txt': 'pytest', 'requirements-docs.txt': '' },
      'pip install -r requirements.txt -r requirements-dev.txt &&',
    ],
    [{ 'pyproject.toml': EXTRAS, 'uv.lock': '' }, 'uv sync --frozen --all-packages --extra tests'],
    [
      { 'pyproject.toml': '[tool.poetry.group.test]\noptional = true\n', 'poetry.lock': '' },
      'poetry" install --no-interaction --with test',
    ],
    [{ 'pdm.lock': '[metadata]\ngroups = ["default", "qa"]\n' }, 'sync --group default --group qa'],
    [{ 'Pipfile.lock': '{}' }, 'pipenv" sync --dev'],
  ])('installs %j', ([files, part]) => {
    const { run, tools } = open(files).install
    expect(run).toContain(part)
    expect(run).toMatch(/install.* pytest; }$/)
    expect(tools).toEqual('uv.lock' in files ? ['uv'] : [])
  })

  test('is none where nothing is declared', () => {
    expect(open({ 'pyproject.toml': '[tool.pytest]\n', 'a.py': '' }).install).toBeUndefined()
  })

  test('makes the virtualenv in the package, unless a uv workspace holds it', () => {
    const files = { 'pyproject.toml': PACKAGE, 'a/pyproject.toml': PACKAGE, 'uv.lock': '' }
    const lock = '[manifest]\nmembers = ["a"]\n[[package]]\nsource = { editable = "a" }\n'
    expect(open(files, { cwd: 'a' }).install.run).toMatch(/^cd \.\/a && python3 -m venv \.venv/)
    expect(open({ ...files, 'uv.lock': lock }, { cwd: 'a' }).install.run).toMatch(/^uv sync/)
  })
})
