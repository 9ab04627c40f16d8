// Finds the folders that a Python project's code is imported from.
import { posix } from 'node:path'
import { isAtOrBelow, parentsOf, type Tree } from '../../../../base/files/tree.ts'
import { inFolder } from '../folders.ts'
import { importedNames, pythonFiles } from './modules.ts'

const NOT_SOURCE = /^(\..*|build|dist|docs?|examples?|hidden|scripts|tests?)$/

/** `src`, where the project's packages are in it, and it is no package itself. */
export function sourceFolders(authors: Tree, cwd: string): string[] {
  const src = inFolder(cwd, 'src')
  const files = pythonFiles(authors).filter((path) => !cwd || isAtOrBelow(path, cwd))
  const isPackage = authors.has(`${src}/__init__.py`) || importedNames(authors, files).has('src')
  return !isPackage && files.some((path) => isAtOrBelow(path, src)) ? [src] : []
}

/** Where an installer may have found packages: beside a manifest, or one folder further down. */
export function packageFolders(authors: Tree): string[] {
  const isProject = (folder: string) =>
    ['pyproject.toml', 'setup.py'].some((name) => authors.has(inFolder(folder, name)))
  const holdsPackages = (folder: string) =>
    isProject(posix.dirname(folder)) &&
    !NOT_SOURCE.test(posix.basename(folder)) &&
    !authors.has(`${folder}/__init__.py`)
  const folders = new Set(['', ...pythonFiles(authors).flatMap(parentsOf)])
  return [...folders].filter((folder) => isProject(folder) || holdsPackages(folder)).sort()
}
