// Finds the modules, packages and imports of a Go repository from its files alone.
import { posix } from 'node:path'
import { type Tree, textAt } from '../../../../base/files/tree.ts'
import { folderOf, inFolder, isInside, upwardFrom } from '../folders.ts'
import { directiveOf, directivesNamed } from './mod-file.ts'

export interface SourceFile {
  path: string
  folder: string
  isTest: boolean
  packageName: string
  /** A build tag may leave the file out. */
  constrained: boolean
  imports: string[]
}

export interface GoModule {
  folder: string
  /** The path that its packages are imported by. */
  path: string
  files: SourceFile[]
}

/** The go command's patterns match nothing in these. */
const UNMATCHED = /(^|\/)([._]|(testdata|vendor|node_modules)\/)/
const STRING_OR_COMMENT = /("(?:[^"\\\n]|\\.)*"|`[^`]*`)|\/\/.*|\/\*[\s\S]*?\*\//g

export const isMatched = (path: string) => !UNMATCHED.test(path)

/** The innermost folder, from `folder` upward, that has a file of this name. */
export const folderWith = (tree: Tree, name: string, folder: string) =>
  upwardFrom(folder).find((above) => textAt(tree, inFolder(above, name)) !== undefined)

export function moduleFolders(tree: Tree): string[] {
  return [...tree.keys()]
    .filter((path) => posix.basename(path) === 'go.mod' && isMatched(path) && textAt(tree, path))
    .map(folderOf)
    .sort()
}

export function modulesOf(tree: Tree): GoModule[] {
  const files = [...tree.keys()]
    .filter((path) => path.endsWith('.go') && isMatched(path))
    .flatMap((path) => sourceFile(path, textAt(tree, path) ?? '') ?? [])
  const folders = moduleFolders(tree)
  const homes = files.map((file) => upwardFrom(file.folder).find((up) => folders.includes(up)))
  return folders.map((folder) => ({
    folder,
    path: directiveOf(textAt(tree, inFolder(folder, 'go.mod')), 'module') ?? '',
    files: files.filter((_, at) => homes[at] === folder),
  }))
}

function sourceFile(path: string, text: string): SourceFile | undefined {
  const code = text.replace(STRING_OR_COMMENT, '$1')
  const [, packageName, header = ''] =
    /^\s*package\s+([^\s;]+)((?:[\s;]*import\s*(?:\([^)]*\)|[^"`\n]*["`].*?["`]))*)/.exec(code) ??
    []
  if (!packageName || /^\/\/(go:build| \+build) ignore\s*$/m.test(text)) return undefined
  return {
    path,
    folder: folderOf(path),
    isTest: path.endsWith('_test.go'),
    packageName,
    constrained: /^\/\/(go:build| \+build) /m.test(text),
    imports: [...header.matchAll(/["`](.*?)["`]/g)].map(([, imported = '']) => imported),
  }
}

export const importPathOf = (module: GoModule, folder: string) =>
  posix.join(module.path, posix.relative(`/${module.folder}`, `/${folder}`))

/** The folders of a module, at or below `cwd`, that hold tests. */
export function testFolders({ files }: GoModule, cwd: string): string[] {
  const tests = files.filter(({ isTest, folder }) => isTest && isInside(folder, cwd))
  return [...new Set(tests.map(({ folder }) => folder))]
}

/** The go command refuses to work in a module that a go.work above it doesn't list. */
export function workspaceSwitch(tree: Tree, { folder }: GoModule): string {
  const root = folderWith(tree, 'go.work', folder)
  if (root === undefined) return ''
  const listed = directivesNamed(textAt(tree, inFolder(root, 'go.work')), 'use').some(
    ({ words: [used = ''] }) => posix.resolve('/', root, used) === `/${folder}`,
  )
  return listed ? '' : 'GOWORK=off '
}
