// Tells which files hold a JavaScript runner's settings: its configuration, and what that loads.
import { posix } from 'node:path'
import { isInstalled } from '../../../../base/files/installed.ts'
import { sameEntry, type Tree, textAt } from '../../../../base/files/tree.ts'
import { shadowMatcher } from '../../test-paths.ts'
import type { Project } from '../test-runner.ts'
import type { Framework } from './frameworks.ts'
import { fileNamed, withImports } from './imports.ts'
import { parseManifest } from './manifest.ts'
import { isManifest } from './merge-manifest.ts'

/** A setting that names code to load, with its value: a list, a table, a call or one word. */
const LOADING_SETTING =
  /\b(?:setupFiles\w*|global(?:Setup|Teardown)|(?:testE|e)nvironment|snapshot(?:Serializers|Resolver)|resolver|preset|(?:testR|r)unner|transform|require|import|loader|file|extends)['"]?\s*:((?:\s+- .*)+|\s*\[[^\]]*|\s*\{[^}]*|[^,\n(]*(?:\([^)]*)?)/g
const LOADING_OPTION =
  /(?:^|[\s'"=])(?:-r|--(?:require|import|(?:experimental-)?loader|file|env-file[\w-]*|setupFiles\w*|globalSetup|test-global-setup))[= ]['"]?([^\s'"]+)/g
const CONFIG_OPTION = /(?:^|\s)(?:-c|--(?:config|opts|workspace))[= ]['"]?([^\s'"]+)/g
const TESTING_NAME = /(^|[/._-])(setup-?)?(vitest|jest|mocha|tests?(?![a-z]))|[a-z]Tests?\b/
const SOURCE = /(^|\/)((src|lib|source|app|dist)\/|(index|main)\.\w+$)/

export interface SettingsSearch extends Pick<Project, 'starter' | 'reference'> {
  /** The folders that the runner looks in for its configuration. */
  folders: string[]
  /** The command lines that start it. */
  commands: { folder: string; line: string }[]
}

/** Gives the test of whether a path holds settings, so that only the author's version may apply. */
export function settingsMatcher(
  framework: Framework,
  { starter, reference, folders, commands }: SettingsSearch,
): (path: string) => boolean {
  const paths = [...reference.keys()].filter((path) => !isInstalled(path))
  const folderOf = (path: string) => posix.dirname(path).replace(/^\.$/, '')
  const isSolved = (path: string) => {
    const entry = reference.get(path)
    return entry !== undefined && !sameEntry(entry, starter.get(path))
  }
  const withOwnConfig = paths
    .filter((path) => /(^|\/)vitest\.config\.\w+$/.test(path))
    .map(folderOf)

  function isConfig(path: string): boolean {
    const [name, folder] = [posix.basename(path), folderOf(path)]
    // Elsewhere, such a file of the solution's is a template or an example that it works on.
    if (isSolved(path) && !folders.includes(folder)) return false
    if (name.startsWith('vite.config.') && withOwnConfig.includes(folder)) return false
    const patterns = [framework.config, framework.otherSettings, /^\.env\.test(\.local)?$/]
    return patterns.some((pattern) => pattern?.test(name))
  }

  const inCommands = (option: RegExp) =>
    commands.flatMap(({ folder, line }) => filesIn(reference, [folder], line, option))
  const configs = withImports(
    reference,
    [...paths.filter(isConfig), ...inCommands(CONFIG_OPTION)],
    (path) => /(^|\/)vite\.config\./.test(path) || (!SOURCE.test(path) && !isSolved(path)),
  )
  const settingsOf = (path: string) => {
    const text = textAt(reference, path) ?? ''
    if (!isManifest(path)) return text
    return JSON.stringify(framework.manifestKeys.map((key) => parseManifest(text)?.[key]))
  }
  const loaded = [...configs, ...paths.filter(isManifest)].flatMap((path) =>
    filesIn(reference, [folderOf(path), ...folders], settingsOf(path), LOADING_SETTING),
  )
  // A project may load its own source this way, as one that is a loader or a polyfill does.
  const setups = withImports(
    reference,
    [...loaded, ...inCommands(LOADING_OPTION)].filter(
      (path) => TESTING_NAME.test(path) || !(isSolved(path) || isProduct(path)),
    ),
    (path) => TESTING_NAME.test(path) && !isSolved(path),
  )
  const files = new Set([...configs, ...setups].filter((path) => !isManifest(path)))
  const shadows = shadowMatcher([...files])
  return (path) => files.has(path) || isConfig(path) || (shadows(path) && !reference.has(path))
}

const isProduct = (path: string) => SOURCE.test(path) && !/setup/i.test(path)

/** The files that the first group of each match names, from the first of `folders` that has one. */
function filesIn(tree: Tree, folders: string[], text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)]
    .flatMap(([, value = '']) => value.replaceAll('<rootDir>', '.').match(/[\w@./-]+/g) ?? [])
    .filter((name) => /[./]/.test(name) && /\w/.test(name))
    .flatMap((name) => folders.map((one) => fileNamed(tree, one, name)).find(Boolean) ?? [])
}
