// Finds the files of a repository that a script or a setting names, without running it.
import { posix } from 'node:path'
import { isInstalled } from '../../../../base/files/installed.ts'
import { type Tree, textAt } from '../../../../base/files/tree.ts'

const IMPORT = /\b(?:from|import|require)\s*\(?\s*['"]([^'"\n]+)['"]/g
const EXTENSIONS = ['js', 'ts', 'mjs', 'mts', 'cjs', 'cts', 'jsx', 'tsx', 'json']

export const isScript = (path: string) => /\.[cm]?[jt]sx?$/.test(path)

/** The names that a file imports or requires. */
export const importsOf = (tree: Tree, path: string): string[] =>
  [...(textAt(tree, path) ?? '').matchAll(IMPORT)].map(([, name]) => name as string)

/** The file that `name` stands for in `folder`, with or without its extension. */
export function fileNamed(tree: Tree, folder: string, name: string): string | undefined {
  const path = posix.join(folder, name)
  const stems = [path, path.replace(/\.[cm]?jsx?$/, ''), posix.join(path, 'index')]
  return [path, ...stems.flatMap((stem) => EXTENSIONS.map((one) => `${stem}.${one}`))].find(
    (one) => !isInstalled(one) && textAt(tree, one) !== undefined,
  )
}

/** `paths`, and each file that they lead to through relative imports that `follows` accepts. */
export function withImports(
  tree: Tree,
  paths: string[],
  follows: (path: string) => boolean,
): string[] {
  const found = new Set(paths)
  for (const path of found) {
    for (const name of isScript(path) ? importsOf(tree, path) : []) {
      const file = name.startsWith('.') && fileNamed(tree, posix.dirname(path), name)
      if (file && follows(file)) found.add(file)
    }
  }
  return [...found]
}
