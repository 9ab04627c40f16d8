// Says which of an agent's Python modules would stand in for pytest's or the tests' own.
import { posix } from 'node:path'
import { isInstalled } from '../../../../base/files/installed.ts'
import { changesBetween, isAtOrBelow, type Tree, textAt } from '../../../../base/files/tree.ts'
import { inFolder } from '../folders.ts'
import type { Project } from '../test-runner.ts'

const RUNNER_MODULE =
  /^(_?pytest(_\w+)?|py|pluggy|iniconfig|xdist|execnet|unittest|doctest|conftest|(site|user)customize|trials_pytest_\w+)$/
const MODULE_FILE = /\.(py[cx]?|so)$/

export const pythonFiles = (tree: Tree) =>
  [...tree.keys()].filter((path) => path.endsWith('.py') && !isInstalled(path))

/** The top-level module or package that a file is part of, when `folder` is on the import path. */
function topModule(folder: string, path: string): string | undefined {
  if (!MODULE_FILE.test(path) || (folder && !isAtOrBelow(path, folder))) return undefined
  return path.slice(folder ? folder.length + 1 : 0).split(/[./]/)[0]
}

/** The top-level names that the files import. */
export function importedNames(tree: Tree, paths: string[]): Set<string> {
  const statements = paths.flatMap((path) => [
    ...(textAt(tree, path) ?? '').matchAll(/(?:^|[;:])[ \t]*(?:from +(\w+)|import +([\w., ]+))/gm),
  ])
  const names = statements.flatMap(([, from, list = '']) => from ?? list.split(','))
  return new Set(names.map((name) => name.trim().split(/[. ]/)[0] ?? ''))
}

/**
 * Tells the files in `importFolders` that take the name of a part of the runner, or of a helper that
 * the tests import. A name that the author's solution has there is the agent's to use.
 */
export function shadowing(
  authors: Tree,
  isTest: (path: string) => boolean,
  importFolders: string[],
): (path: string) => boolean {
  const tests = pythonFiles(authors).filter(isTest)
  const namesOf = (path: string) => importFolders.flatMap((one) => topModule(one, path) ?? [])
  const solved = new Set([...authors.keys()].filter((path) => !isTest(path)).flatMap(namesOf))
  const imported = importedNames(authors, tests)
  const parts = tests.flatMap((path) => path.replace(/\.py$/, '').split('/'))
  const helpers = new Set(parts.filter((name) => imported.has(name)))
  return (path) =>
    namesOf(path).some(
      (name) => !solved.has(name) && (RUNNER_MODULE.test(name) || helpers.has(name)),
    )
}

/** The modules that the author's packages offer to pytest as plugins. */
export function ownPlugins(authors: Tree): string[] {
  const manifests = [...authors.keys()].filter(
    (path) =>
      /^(pyproject\.toml|setup\.(cfg|py))$/.test(posix.basename(path)) && !isInstalled(path),
  )
  return manifests.flatMap((path) => {
    const declarations = (textAt(authors, path) ?? '').split('pytest11').slice(1).join('\n')
    // Each format has `name = module`. The words of later settings name no plugin, and do no harm.
    return [...declarations.matchAll(/=[ \t]*["']?([\w.]+)/g)].map(([, module = '']) => module)
  })
}

/**
 * The files of the plugins that the options and conftest.py files load from the repository. One in a
 * package that the solution changes is left out, since it may be where the work is done.
 */
export function localPluginFiles(
  { starter, reference }: Pick<Project, 'starter' | 'reference'>,
  loaders: { options: string[]; conftests: string[]; importFolders: string[] },
): string[] {
  const fromOptions = [...loaders.options.join(' ').matchAll(/(?:^| )-p ?([\w.]+)/g)]
  const fromConftests = loaders.conftests.flatMap((path) => {
    const list = /^pytest_plugins\b.*?=\s*([[(][^\])]*|.*)/m.exec(textAt(reference, path) ?? '')
    return [...(list?.[1] ?? '').matchAll(/["']([\w.]+)["']/g)]
  })
  const changed = [...changesBetween(starter, reference).keys()]
  return [...fromOptions, ...fromConftests].flatMap(([, module = '']) =>
    loaders.importFolders.flatMap((folder) => {
      if (changed.some((path) => topModule(folder, path) === module.split('.')[0])) return []
      const stem = inFolder(folder, module.replaceAll('.', '/'))
      const files = [`${stem}.py`, `${stem}/__init__.py`]
      // Both, since a package would be imported in place of the module.
      return files.some((path) => reference.has(path)) ? files : []
    }),
  )
}
