// Makes the setup that downloads a Rust project's crates and builds its tests once.
import { isDeepStrictEqual } from 'node:util'
import { stringify } from 'smol-toml'
import { type Tree, textAt } from '../../../../base/files/tree.ts'
import { quote } from '../../../../base/shell.ts'
import { enter, inFolder } from '../folders.ts'
import type { Project } from '../test-runner.ts'
import type { TomlTable } from '../toml.ts'
import type { CargoArguments } from './command.ts'
import { dependenciesOf } from './dependencies.ts'
import {
  cargoManifestIn,
  crateFolders,
  parseCargoManifest,
  tablesIn,
  workspaceOf,
} from './packages.ts'

export function cargoInstall(project: Project, args: CargoArguments): string {
  const { starter, cwd } = project
  const exists = cargoManifestIn(starter, cwd) !== undefined
  // The starter's tests need not compile.
  const build = `${`cargo test --no-run ${args.building}`.trim()} || true`
  const steps = [...downloadAdded(project), ...(exists ? ['cargo fetch', `{ ${build}; }`] : [])]
  return [...(exists && cwd ? [enter(cwd)] : []), ...steps].join(' && ') || 'true'
}

/** The manifests of the workspace that `cwd` is in. */
export function workspaceManifests(tree: Tree, cwd: string): (TomlTable | undefined)[] {
  const root = workspaceOf(tree, cwd)
  const members = crateFolders(tree).filter((folder) => workspaceOf(tree, folder) === root)
  return [...new Set([root, ...members])].map((folder) => cargoManifestIn(tree, folder))
}

/** Without these, neither the hidden tests nor an agent could use a crate that the fix adds. */
function downloadAdded({ starter, reference, cwd }: Project): string[] {
  function addedBy(list: (tree: Tree) => TomlTable[]): TomlTable[] {
    const before = list(starter)
    return list(reference).filter((entry) => !before.some((old) => isDeepStrictEqual(old, entry)))
  }
  const specs = addedBy((tree) => specsIn(tree, cwd))
  const locked = addedBy((tree) => lockedIn(tree, cwd))
  const pins = locked.map(({ name, version }) => ({
    package: name,
    version: `=${version}`,
    'default-features': false,
  }))
  return [...fetching(specs, []), ...fetching(pins, locked)]
}

function specsIn(tree: Tree, cwd: string): TomlTable[] {
  const all = workspaceManifests(tree, cwd).flatMap(dependenciesOf)
  return all.flatMap(({ name, spec }) => {
    const shared = all.find((other) => other.kind === 'workspace' && other.name === name)?.spec
    const { optional: _, workspace, ...whole } = { ...(spec.workspace ? shared : {}), ...spec }
    return whole.path || (workspace && !shared) ? [] : { ...whole, package: name }
  })
}

function lockedIn(tree: Tree, cwd: string): TomlTable[] {
  const lock = parseCargoManifest(textAt(tree, inFolder(workspaceOf(tree, cwd), 'Cargo.lock')))
  return tablesIn(lock?.package)
    .filter(({ source }) => String(source).startsWith('registry+'))
    .map(({ dependencies: _, ...entry }) => entry)
}

/** Fetches through a package outside the workspace. A lock file lets it have a yanked version. */
function fetching(specs: TomlTable[], locked: TomlTable[]): string[] {
  if (specs.length === 0) return []
  const files = {
    'Cargo.toml': stringify({
      package: { name: 'added', version: '0.0.0' },
      lib: { path: 'lib.rs' },
      dependencies: Object.fromEntries(specs.map((spec, at) => [`crate${at}`, spec])),
    }),
    ...(locked.length > 0 && { 'Cargo.lock': stringify({ version: 3, package: locked }) }),
  }
  const writes = Object.entries(files).map(
    ([name, text]) => `printf %b ${quote(oneLine(text))} > "$added"/${name}`,
  )
  const fetch = 'cargo fetch --manifest-path "$added"/Cargo.toml'
  return [`{ added=$(mktemp -d) && ${[...writes, fetch].join(' && ')} || true; }`]
}

const oneLine = (text: string) => text.replaceAll('\\', '\\\\').replace(/\n+/g, '\\n')
