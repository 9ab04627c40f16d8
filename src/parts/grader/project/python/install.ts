// The shell line that gives a Python project a virtualenv with its dependencies and pytest.
import { type Tree, textAt } from '../../../../base/files/tree.ts'
import { quote } from '../../../../base/shell.ts'
import { inFolder, upwardFrom } from '../folders.ts'
import type { ProjectRunner } from '../test-runner.ts'
import { parseToml, stringsIn, tableAt } from '../toml.ts'
import { iniValues } from './ini.ts'
import { testRequirements } from './requirements.ts'

const PIP = '.venv/bin/python -m pip install'
// Only from Python 3.13 does a virtualenv keep itself out of git.
const VIRTUALENV = ['python3 -m venv .venv', "echo '*' > .venv/.gitignore"]

const word = (text: string) => (/^[\w./=,-]+$/.test(text) ? text : quote(text))
const ensurePytest = (pip: string) =>
  `{ .venv/bin/python -I -c 'import pytest' 2>/dev/null || ${pip} pytest; }`

/** Gives undefined where the repository declares nothing to install. */
export function installFor(starter: Tree, cwd: string): ProjectRunner['install'] {
  for (const folder of upwardFrom(cwd)) {
    // The lock file of a uv workspace is at its root, and covers its members.
    const root = upwardFrom(folder).find((one) => starter.has(inFolder(one, 'uv.lock')))
    if (root !== undefined && (root === folder || isInUvLock(starter, root, folder))) {
      return { run: line(root, withUv(starter, root, folder)), tools: ['uv'] }
    }
    const steps = withManager(starter, folder) ?? withPip(starter, folder)
    if (steps) return { run: line(folder, [...VIRTUALENV, ...steps, ensurePytest(PIP)]), tools: [] }
  }
  return undefined
}

const line = (folder: string, steps: string[]) =>
  [...(folder ? [`cd ${word(`./${folder}`)}`] : []), ...steps].join(' && ')

function isInUvLock(tree: Tree, root: string, folder: string): boolean {
  const lock = parseToml(textAt(tree, inFolder(root, 'uv.lock')))
  const member = folder.slice(root ? root.length + 1 : 0)
  const packages = Array.isArray(lock?.package) ? lock.package : []
  return (
    tableAt(lock, 'manifest')?.members !== undefined &&
    packages.some((one) => Object.values(tableAt(one, 'source') ?? {}).includes(member))
  )
}

function withUv(tree: Tree, root: string, folder: string): string[] {
  const lists = [root, folder].flatMap((one) => testRequirements(tree, one, ['extra', 'group']))
  const options = new Set(lists.map(({ kind, name }) => `--${kind} ${word(name)}`))
  return [
    ['uv sync --frozen --all-packages', ...options].join(' '),
    ensurePytest('uv pip install --python .venv/bin/python'),
  ]
}

/** The manager is installed apart from the project, so the machine needs none. */
function withManager(tree: Tree, folder: string): string[] | undefined {
  const read = (name: string) => textAt(tree, inFolder(folder, name))
  const using = (manager: string, ...words: string[]) => [
    'python3 -m venv "$TMPDIR/manager"',
    `"$TMPDIR/manager/bin/python" -m pip install ${manager}`,
    `VIRTUAL_ENV="$PWD/.venv" PATH="$PWD/.venv/bin:$PATH" "$TMPDIR/manager/bin/${manager}" ${words.join(' ')}`,
  ]
  const poetry = tableAt(parseToml(read('pyproject.toml')), 'tool', 'poetry')
  const poetrySteps = () => {
    const lists = testRequirements(tree, folder, ['extra', 'group'])
    const own = Object.keys(tableAt(poetry, 'group') ?? {}).filter((name) => /test|dev/.test(name))
    const options = [
      ...lists.map(({ kind, name }) => `--${kind === 'extra' ? 'extras' : 'with'} ${word(name)}`),
      ...own.map((name) => `--with ${word(name)}`),
    ]
    return using('poetry', 'install --no-interaction', ...options)
  }
  if (read('poetry.lock') !== undefined) return poetrySteps()
  if (read('pdm.lock') !== undefined) {
    const groups = stringsIn(tableAt(parseToml(read('pdm.lock')), 'metadata')?.groups)
    return using('pdm', 'sync', ...groups.map((name) => `--group ${word(name)}`))
  }
  if (read('Pipfile.lock') !== undefined) return using('pipenv', 'sync --dev')
  if (read('Pipfile') !== undefined) return using('pipenv', 'install --dev --skip-lock')
  return poetry?.group || poetry?.['dev-dependencies'] ? poetrySteps() : undefined
}

function withPip(tree: Tree, folder: string): string[] | undefined {
  const read = (name: string) => textAt(tree, inFolder(folder, name))
  const pyproject = parseToml(read('pyproject.toml'))
  const project = tableAt(pyproject, 'project')
  const lists = testRequirements(tree, folder, ['extra', 'group', 'file', 'list'])
  const extras = lists.filter(({ kind }) => kind === 'extra').map(({ name }) => name)
  const others = lists.flatMap(({ kind, name, requirements = [] }) =>
    kind === 'file' ? ['-r', name] : requirements,
  )
  const pip = (...words: string[]) => [PIP, ...[...words, ...others].map(word)].join(' ')
  const editable = pip('-e', extras.length > 0 ? `.[${extras.join(',')}]` : '.')
  const named =
    project ??
    tableAt(pyproject, 'tool', 'poetry') ??
    iniValues(read('setup.cfg') ?? '', 'metadata')
  if (read('setup.py') !== undefined || (named && pyproject?.['build-system'])) return [editable]
  if (!project) return others.length > 0 ? [pip()] : undefined
  // With no build system it may be an application, whose layout setuptools refuses.
  const optional = tableAt(project, 'optional-dependencies') ?? {}
  const needed = [project.dependencies, ...extras.map((name) => optional[name])].flatMap(stringsIn)
  return [`{ ${editable} || ${pip('pytest', ...needed)}; }`]
}
