// Reads what a Python project declares that its tests need.
import { type Tree, textAt } from '../../../../base/files/tree.ts'
import { inFolder } from '../folders.ts'
import { parseToml, stringsIn, type TomlTable, tableAt } from '../toml.ts'
import { iniValues } from './ini.ts'

/** A named list of requirements. `text` is the list as it is written. */
interface Declared {
  kind: 'extra' | 'group' | 'file' | 'list'
  name: string
  text: string
  /** For a group or list, its requirements as pip takes them. */
  requirements?: string[]
}

const FOR_TESTS = /(^|[-_./])(tests?|testing)([-_./]|$)/
const FOR_DEVELOPMENT = /(^|[-_./])(dev|devel|develop|development|default)([-_./]|$)/
const REQUIREMENTS_FILE =
  /^((tests?\/)?([\w-]+[-_.])?requirements([-_.][\w-]+)?|requirements\/[\w-]+)\.txt$/
const FOR_RUNNING = /^requirements(\/(base|common|main))?\.txt$/

/** The lists that are named for tests. Where those lack pytest, the first that has it too. */
export function testRequirements(tree: Tree, folder: string, kinds: Declared['kind'][]) {
  const declared = declaredIn(tree, folder).filter(({ kind }) => kinds.includes(kind))
  const hasPytest = ({ text }: Declared) => /\bpytest\b/.test(text)
  const named = declared.filter(({ kind, name }) =>
    kind === 'list' ? false : FOR_TESTS.test(name) || (kind === 'file' && FOR_RUNNING.test(name)),
  )
  // Lists such as `test-gpu` and `test-minimal` are variants, which may not install together.
  const isPlain = ({ name }: Declared) => /^tests?$|^testing$/.test(name)
  const chosen = named.filter((one) => one.kind === 'file' || isPlain(one))
  if (chosen.some(hasPytest)) return chosen
  const development = declared.filter(({ name }) => FOR_DEVELOPMENT.test(name))
  const other = [...named, ...development, ...declared].find(hasPytest)
  const fallback = chosen.some(({ name }) => FOR_TESTS.test(name)) ? undefined : development[0]
  return [...new Set([...chosen, other ?? fallback].flatMap((one) => one ?? []))]
}

function declaredIn(tree: Tree, folder: string): Declared[] {
  const read = (name: string) => textAt(tree, inFolder(folder, name)) ?? ''
  const pyproject = parseToml(read('pyproject.toml'))
  const prefix = folder && `${folder}/`
  const files = [...tree.keys()]
    .filter((path) => path.startsWith(prefix))
    .map((path) => path.slice(prefix.length))
    .filter((name) => REQUIREMENTS_FILE.test(name))
  const groups = tableAt(pyproject, 'dependency-groups') ?? {}
  const extras = {
    ...extrasInSetupPy(read('setup.py')),
    ...iniValues(read('setup.cfg'), 'options.extras_require'),
    ...tableAt(pyproject, 'tool', 'poetry', 'extras'),
    ...tableAt(pyproject, 'project', 'optional-dependencies'),
  }
  const listed = (kind: Declared['kind'], name: string, requirements: string[]): Declared => ({
    kind,
    name,
    text: requirements.join('\n'),
    requirements,
  })
  return [
    ...Object.entries(extras).map(
      ([name, value]): Declared => ({ kind: 'extra', name, text: String(value) }),
    ),
    ...Object.keys(groups).map((name) => listed('group', name, expandGroup(groups, name))),
    ...files.sort().map((name): Declared => ({ kind: 'file', name, text: read(name) })),
    ...Object.entries(toolLists(pyproject, read('tox.ini')))
      .filter(([, requirements]) => requirements.length > 0)
      .map(([name, requirements]) => listed('list', name, requirements)),
  ]
}

/** setup.py is a program, so this sees only the keys that are written out. */
function extrasInSetupPy(text: string): TomlTable {
  if (!text.includes('extras_require')) return {}
  const keys = text.matchAll(/["']?\b(tests?|testing|dev)["']?\]?\s*[:=]\s*(\[[^\]]*\]|\w+)/g)
  return Object.fromEntries([...keys].map(([, name, list]) => [name, list]))
}

function expandGroup(groups: TomlTable, name: string, above: string[] = []): string[] {
  const entries = groups[name]
  if (!Array.isArray(entries) || above.includes(name)) return []
  return entries.flatMap((entry) => {
    const included = tableAt(entry)?.['include-group']
    if (typeof included === 'string') return expandGroup(groups, included, [...above, name])
    return stringsIn([entry])
  })
}

function toolLists(pyproject: TomlTable | undefined, tox: string): Record<string, string[]> {
  const tool = (...keys: string[]) => tableAt(pyproject, 'tool', ...keys) ?? {}
  const hatch = (name: string) =>
    ['dependencies', 'extra-dependencies'].flatMap((key) =>
      stringsIn(tool('hatch', 'envs', name)[key]),
    )
  const toxLines = (iniValues(tox, 'testenv')?.deps ?? '')
    .replaceAll('{toxinidir}/', '')
    .split('\n')
  return {
    'hatch test': [...hatch('test'), ...hatch('hatch-test')],
    'hatch default': hatch('default'),
    uv: stringsIn(tool('uv')['dev-dependencies']),
    pdm: Object.values(tool('pdm', 'dev-dependencies')).flatMap(stringsIn),
    // A line with a condition or a substitution is for only some of its environments.
    tox: toxLines
      .map((line) =>
        line
          .replace(/\s#.*/, '')
          .trim()
          .replace(/^(-[rc])\s+/, '$1'),
      )
      .filter((line) => line && !/^[\w,!{}.-]+:\s|\{/.test(line)),
  }
}
