// Finds the workspaces, packages and targets of a Rust repository from its manifests.
import { posix } from 'node:path'
import picomatch from 'picomatch'
import { isInstalled } from '../../../../base/files/installed.ts'
import { type Tree, textAt } from '../../../../base/files/tree.ts'
import { isInTestFolder } from '../../test-paths.ts'
import { folderOf, inFolder, isInside, upwardFrom } from '../folders.ts'
import { parseToml, stringsIn, type TomlTable, tableAt } from '../toml.ts'

export const MANIFEST = 'Cargo.toml'

export interface CargoTarget {
  /** The crate's first file. */
  root: string
  kind: 'lib' | (typeof KINDS)[number]['kind']
  /** False where the crate has a `main` of its own in place of Rust's test harness. */
  harness: boolean
}

const KINDS = [
  { kind: 'bin', folder: 'src/bin', automatic: 'autobins' },
  { kind: 'test', folder: 'tests', automatic: 'autotests' },
  { kind: 'example', folder: 'examples', automatic: 'autoexamples' },
  { kind: 'bench', folder: 'benches', automatic: 'autobenches' },
] as const

export const parseCargoManifest = (text: string | undefined) =>
  text === undefined ? undefined : parseToml(text.replace(/^\uFEFF/, ''))

export const cargoManifestIn = (tree: Tree, folder: string) =>
  parseCargoManifest(textAt(tree, inFolder(folder, MANIFEST)))

export const tablesIn = (value: unknown): TomlTable[] =>
  Array.isArray(value) ? value.map((entry) => tableAt(entry) ?? {}) : []

/** Whether one of a workspace's lists, such as `members`, names the folder. */
export function isListed(tree: Tree, root: string, list: string, folder: string): boolean {
  const globs = stringsIn(tableAt(cargoManifestIn(tree, root), 'workspace')?.[list])
  return globs.some((glob) => picomatch.isMatch(`/${folder}`, posix.resolve('/', root, glob)))
}

/** The folder of the workspace that a package belongs to. It may be the package's own. */
export function workspaceOf(tree: Tree, folder: string): string {
  const root = upwardFrom(folder).find((above) => cargoManifestIn(tree, above)?.workspace)
  if (root === undefined) return folder
  if (isListed(tree, root, 'members', folder)) return root
  const excluded = stringsIn(tableAt(cargoManifestIn(tree, root), 'workspace')?.exclude)
  const isExcluded = excluded.some((path) =>
    isInside(folder, inFolder(root, path).replace(/\/$/, '')),
  )
  return isExcluded ? folder : root
}

/** The folders of the repository's own packages, without fixtures and vendored copies. */
export function crateFolders(tree: Tree): string[] {
  const manifests = [...tree.keys()].filter(
    (path) => posix.basename(path) === MANIFEST && !isInstalled(path),
  )
  return manifests.map(folderOf).filter((folder) => {
    if (!cargoManifestIn(tree, folder)?.package || isVendored(tree, folder)) return false
    if (!isInTestFolder(inFolder(folder, MANIFEST))) return true
    return isListed(tree, workspaceOf(tree, folder), 'members', folder)
  })
}

export const CHECKSUMS = '.cargo-checksum.json'
const isVendored = (tree: Tree, folder: string) => tree.has(inFolder(folder, CHECKSUMS))

export function targetsOf(tree: Tree, folder: string): CargoTarget[] {
  const manifest = cargoManifestIn(tree, folder) ?? {}
  const settings = tableAt(manifest, 'package') ?? {}
  const sources = [...tree.keys()].filter((path) => path.endsWith('.rs') && isInside(path, folder))
  const pathOf = ({ path }: TomlTable) => typeof path === 'string' && inFolder(folder, path)

  const lib = tableAt(manifest, 'lib') ?? {}
  const root = pathOf(lib) || inFolder(folder, 'src/lib.rs')
  const targets: CargoTarget[] = [{ root, kind: 'lib', harness: lib.harness !== false }]
  for (const { kind, folder: below, automatic } of KINDS) {
    const found = sources.flatMap((root) => {
      const inside = posix.relative(`/${inFolder(folder, below)}`, `/${root}`)
      if (kind === 'bin' && inside === '../main.rs') return { root, name: settings.name }
      const [, name] = /^([^./][^/]*?)(\/main)?\.rs$/.exec(inside) ?? []
      return name ? { root, name } : []
    })
    for (const entry of tablesIn(manifest[kind])) {
      const root = pathOf(entry) || found.find(({ name }) => name === entry.name)?.root
      if (root) targets.push({ root, kind, harness: entry.harness !== false })
    }
    if (settings[automatic] === false) continue
    const unlisted = found.filter(({ root }) => !targets.some((target) => target.root === root))
    targets.push(...unlisted.map(({ root }) => ({ root, kind, harness: true })))
  }
  return targets.filter(({ root }) => textAt(tree, root) !== undefined)
}
