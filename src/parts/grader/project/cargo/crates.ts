// Follows the `mod` declarations of each target, to learn which files and names are tests.
import { posix } from 'node:path'
import { type Tree, textAt } from '../../../../base/files/tree.ts'
import { folderOf, inFolder } from '../folders.ts'
import { type Body, parseRust, type RustItem, testsIn } from './items.ts'
import { type CargoTarget, crateFolders, targetsOf } from './packages.ts'

interface ModuleFile {
  path: string
  /** What the names of its tests start with, such as `parse::`. Empty for the crate's root. */
  prefix: string
  /** The file is compiled only for tests. */
  isTest: boolean
  /** The file is source, with tests among its items. */
  hasInlineTests: boolean
}

export interface Crate extends CargoTarget {
  files: ModuleFile[]
  /** Each test that the author's version decides has a name that, with `::`, starts with one. */
  testPrefixes: string[]
}

interface Scope {
  prefix: string
  isTest: boolean
  /** Where the file of a `mod` is looked for. */
  folder: string
  /** What a `#[path]` starts from. */
  base: string
  /** The files that led here, since a `#[path]` can lead in a circle. */
  trail: string[]
}

export function cratesOf(tree: Tree): Crate[] {
  return crateFolders(tree)
    .flatMap((folder) => targetsOf(tree, folder))
    .map((target) => crateOf(tree, target))
}

function crateOf(tree: Tree, target: CargoTarget): Crate {
  const crate: Crate = { ...target, files: [], testPrefixes: [] }

  function readFile(path: string, scope: Omit<Scope, 'base'>): void {
    const text = textAt(tree, path)
    if (text === undefined || scope.trail.includes(path)) return
    const body = parseRust(text)
    const isTest = scope.isTest || body.isTest
    const hasInlineTests = !isTest && testsIn(body).length > 0
    crate.files.push({ path, prefix: scope.prefix, isTest, hasInlineTests })
    if (isTest) crate.testPrefixes.push(scope.prefix)
    readBody(body, { ...scope, isTest, base: folderOf(path), trail: [...scope.trail, path] })
  }

  function readBody({ items }: Body, scope: Scope): void {
    for (const item of items) {
      const isTest = scope.isTest || item.isTest
      const prefix = item.keyword === '!' ? scope.prefix : `${scope.prefix}${item.names[0]}::`
      if (item.isTest && /^(mod|fn|!)$/.test(item.keyword)) crate.testPrefixes.push(prefix)
      if (item.keyword === 'mod') readModule(item, { ...scope, prefix, isTest })
      else if (item.keyword === '!' && item.body) readBody(item.body, { ...scope, isTest })
    }
  }

  function readModule({ names: [name = ''], attributes, body }: RustItem, scope: Scope): void {
    const given = [...attributes.join().matchAll(/\bpath="(.*?)"/g)].map(([, path = '']) =>
      inFolder(scope.base, path),
    )
    const folder = inFolder(scope.folder, name.replace('r#', ''))
    if (body) {
      readBody(body, { ...scope, folder: given[0] ?? folder, base: given[0] ?? folder })
      return
    }
    for (const path of given) readFile(path, { ...scope, folder: folderOf(path) })
    if (attributes.some((text) => text.startsWith('path='))) return
    for (const path of [`${folder}.rs`, `${folder}/mod.rs`]) readFile(path, { ...scope, folder })
  }

  const { root, kind } = target
  readFile(root, { prefix: '', isTest: kind === 'test', folder: folderOf(root), trail: [] })
  return crate
}

/** The other place that a module's file can have: `a/mod.rs` for `a.rs`, and the reverse. */
export const twinOf = (path: string) =>
  posix.basename(path) === 'mod.rs' ? `${folderOf(path)}.rs` : path.replace(/\.rs$/, '/mod.rs')

/** The files that only tests load. The first version of the repository that loads a file decides. */
export function testFilesOf(...versions: Crate[][]): Set<string> {
  const isTest = new Map<string, boolean>()
  for (const crates of versions.reverse()) {
    const files = crates.flatMap((crate) => crate.files)
    for (const { path } of files) isTest.set(path, true)
    for (const file of files) if (!file.isTest) isTest.set(file.path, false)
  }
  return new Set([...isTest.keys()].filter((path) => isTest.get(path)))
}
