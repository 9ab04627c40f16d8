// Finds the commit at which a starter's dependencies came to be, so that many tasks share one setup.
// It is an ancestor of each of them, so what that setup builds can hold no later fix.

import { posix } from 'node:path'
import { stringify } from 'smol-toml'
import { isInstalled } from '../../base/files/installed.ts'
import { textAt } from '../../base/files/tree.ts'
import type { Git } from '../../base/git.ts'
import { hashData } from '../../base/hash.ts'
import { parseJson } from '../../base/lines.ts'
import { Memo } from '../../base/memo.ts'
import { parseToml } from '../../parts/grader/project/toml.ts'

const DECLARES_DEPENDENCIES =
  /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|yarn\.lock|\.(npm|yarn)rc(\.yml)?|pyproject\.toml|setup\.(py|cfg)|(uv|poetry|pdm|Pipfile|Cargo)\.lock|Pipfile|[^/]*requirements[^/]*(\/[^/]+)?\.txt|go\.(mod|sum|work)|Cargo\.toml|pom\.xml)$/
const INSTALLING_KEY =
  /^(\w*[dD]ependencies\w*|overrides|resolutions|pnpm|workspaces|packageManager|bin)$/
const INSTALLING_SCRIPT = /^((pre|post)?install|prepare)$/
const INSTALLING_TOOL = /^(uv|poetry|pdm|setuptools|hatch|flit|maturin)/
const INSTALLING_FIELD = /^(name|dependencies|dynamic|scripts|entry-points)$/
const UNRELATED =
  /(^|\/)(docs?|fixtures|examples?|fuzz)[/.]|(^|[/_-])(docs?|lint|typing|build)(-requirements)?\.txt$/
const CARGO_TABLE = /dependencies$|^(workspace|target|patch|replace)$/
// No setup installs these extras and groups.
const UNTESTED_GROUP = /^(docs?|lint\w*|typing|mypy|pre-commit|release)$/
const FURTHEST_BACK = 50

const picked = (table: unknown, pattern: RegExp) =>
  Object.entries(Object(table)).filter(([key]) => pattern.test(key))

const testedGroups = (table: unknown) =>
  Object.entries(Object(table)).filter(([name]) => !UNTESTED_GROUP.test(name))

const declaresDependencies = (path: string) =>
  DECLARES_DEPENDENCIES.test(path) && !isInstalled(path) && !UNRELATED.test(path)

/** What of a file decides an install. A release's new number, or a linter's settings, don't. */
function essenceOf(path: string, text: string): string {
  const name = posix.basename(path)
  if (name === 'package.json') {
    const manifest = Object(parseJson(text))
    return hashData([picked(manifest, INSTALLING_KEY), picked(manifest.scripts, INSTALLING_SCRIPT)])
  }
  if (name === 'package-lock.json')
    return text.replace(/^ {2}"version": .*|(?<=^ {4}"": \{\n(.*\n)?) {6}"version": .*/gm, '')
  if (name === 'pom.xml') return text.replace(/<version>[^<]*(?![\s\S]*<\/parent>)/, '')
  if (name === 'setup.cfg')
    return String(text.split(/^(?=\[)/m).filter((part) => part.startsWith('[options')))
  const unnumbered = text.replace(/^version *=.*/m, '')
  const table = name.endsWith('.toml') && parseToml(unnumbered)
  if (!table) return unnumbered
  if (name === 'Cargo.toml') return stringify(Object.fromEntries(picked(table, CARGO_TABLE)))
  const project = Object(table.project)
  return stringify({
    ...table,
    'dependency-groups': testedGroups(table['dependency-groups']),
    project: picked(project, INSTALLING_FIELD),
    extras: testedGroups(project['optional-dependencies']),
    tool: picked(table.tool, INSTALLING_TOOL),
  })
}

export class DependencyHistory {
  readonly #git: Git
  readonly #memo = new Memo()

  constructor(git: Git) {
    this.#git = git
  }

  /** The oldest commit, along first parents, whose dependencies are those of `commit`. */
  async originOf(commit: string): Promise<string> {
    const git = this.#git
    const paths = String(await git.run(['ls-tree', '-r', '-z', '--name-only', commit]))
      .split('\0')
      .filter(declaresDependencies)
    if (paths.length === 0) return commit
    const flags = ['--first-parent', `--max-count=${FURTHEST_BACK}`]
    const touching = String(await git.run(['rev-list', ...flags, commit, '--', ...paths]))
    let origin = commit
    for (origin of touching.match(/.+/g) ?? []) {
      const at = origin
      if (await this.#memo.once([at], () => this.#changesThem(at))) break
    }
    return origin
  }

  async #changesThem(commit: string): Promise<boolean> {
    const git = this.#git
    const parent = await git.commitOf(`${commit}^`)
    if (!parent) return true
    const changed = String(await git.run(['diff-tree', '-r', '-z', '--name-only', parent, commit]))
    for (const path of changed.split('\0').filter(declaresDependencies)) {
      const essence = async (at: string) => {
        const text = textAt(await git.files(at, path), path)
        return text && essenceOf(path, text)
      }
      if ((await essence(parent)) !== (await essence(commit))) return true
    }
    return false
  }
}
