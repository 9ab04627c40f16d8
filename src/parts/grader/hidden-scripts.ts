// Puts back the files outside `hidden/` that JavaScript's hidden tests rest on.
import { isInstalled } from '../../base/files/installed.ts'
import { filterTree, hashTree, present, replaceFolder, type Tree } from '../../base/files/tree.ts'
import type { Task } from '../task/task.ts'
import { authorsFiles } from './authors-files.ts'
import { importsOf, isScript, withImports } from './project/javascript/imports.ts'
import { ASSERTION_LIBRARIES } from './project/javascript/support.ts'
import { restoreAuthorsFiles } from './restore.ts'
import { isInTestFolder, shadowMatcher } from './test-paths.ts'

/** The author's files are the test helpers that `hidden` imports, and those that `isSetting` names. */
export function hiddenScripts(task: Task, hidden: Tree, isSetting = (_path: string) => false) {
  const authors = replaceFolder(present(authorsFiles(task)), 'hidden', hidden)
  const isHidden = (path: string) => path.startsWith('hidden/')
  // A helper that the solution changes is a part of the work.
  const tests = withImports(
    authors,
    [...authors.keys()].filter((path) => isHidden(path) && isScript(path)),
    (path) => isInTestFolder(path) && !task.solution?.has(path),
  )
  const shadows = shadowMatcher(tests)
  const isAuthors = (path: string) =>
    !isHidden(path) &&
    !isInstalled(path) &&
    (tests.includes(path) || isSetting(path) || (shadows(path) && !authors.has(path)))
  const restored = filterTree(authors, isAuthors)
  const imported = tests.flatMap((path) => importsOf(authors, path))
  return {
    configuration: restored.size > 0 ? hashTree(restored) : undefined,
    job: {
      hidden: true,
      libraries: ASSERTION_LIBRARIES.filter((library) => imported.includes(library)),
      authors: [...tests, ...restored.keys()],
    },
    restore: (workspace: Tree) =>
      restoreAuthorsFiles(workspace, authors, (path) => (isAuthors(path) ? 'author' : 'agent')),
  }
}
