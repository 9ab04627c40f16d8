// Makes one Cargo.toml of the agent's edits and the author's settings for tests.
import { isDeepStrictEqual } from 'node:util'
import { stringify } from 'smol-toml'
import type { FileMerge } from '../../restore.ts'
import { isInTestFolder } from '../../test-paths.ts'
import { stringsIn, type TomlTable, tableAt } from '../toml.ts'
import { crateName, dependencySections, specOf } from './dependencies.ts'
import { MANIFEST, parseCargoManifest, tablesIn } from './packages.ts'

const AUTHORS_SETTINGS = [
  'test',
  'package.autotests',
  'lib.test',
  'lib.doctest',
  'lib.harness',
  'profile.dev',
  'profile.test',
  'replace',
].map((path) => path.split('.'))
const SOURCE_KEYS = ['path', 'git', 'registry', 'package', 'workspace']

/** Three versions of one manifest. The agent's is edited in place. */
interface Manifests {
  theirs: TomlTable
  before: TomlTable | undefined
  own: TomlTable
}

/** `libraries` are the crates that only tests use. */
export function cargoManifestMerge(
  starters: string | undefined,
  libraries: Set<string>,
): FileMerge {
  return (authors, agents) => {
    const [theirs = {}, before, own] = [authors, starters, agents].map(parseCargoManifest)
    if (!own) return agents
    const manifests = { theirs, before, own }
    for (const path of AUTHORS_SETTINGS) setAt(own, path, valueAt(theirs, path))
    takeTargetSettings(manifests)
    takeDependencies(manifests, libraries)
    takePatches(manifests, libraries)
    takeTestMembers(manifests)
    const [merged, left] = [own, parseCargoManifest(agents)].map((table) => stringify(table))
    return merged === left ? agents : merged
  }
}

const valueAt = (table: TomlTable | undefined, path: string[]) =>
  tableAt(table, ...path.slice(0, -1))?.[path.at(-1) ?? '']

function setAt(table: TomlTable, [key = '', ...rest]: string[], value: unknown): void {
  if (rest.length > 0 && value !== undefined) table[key] ??= {}
  const inner = tableAt(table, key)
  if (rest.length > 0) inner && setAt(inner, rest, value)
  else if (value === undefined) delete table[key]
  else table[key] = value
}

const entriesAt = (table: TomlTable, path: string[]) =>
  Object.entries(tableAt(table, ...path) ?? {})

function takeTargetSettings({ theirs, own }: Manifests): void {
  for (const kind of ['bin', 'example', 'bench']) {
    for (const target of tablesIn(own[kind])) {
      const authors = tablesIn(theirs[kind]).find(({ name }) => name === target.name)
      if (authors) for (const key of ['test', 'harness']) setAt(target, [key], authors[key])
    }
  }
}

function takeDependencies({ theirs, before, own }: Manifests, libraries: Set<string>): void {
  // The agent may change a version or features, unless the fix does too, but never the source.
  function take(path: string[]): void {
    const [authors, starters, agents] = [theirs, before, own].map((from) => valueAt(from, path))
    const hasSameSource = SOURCE_KEYS.every((key) => specOf(agents)[key] === specOf(authors)[key])
    if (!agents || !hasSameSource || !isDeepStrictEqual(authors, starters))
      setAt(own, path, authors)
  }

  for (const [key, value] of entriesAt(theirs, ['workspace', 'dependencies'])) {
    const path = ['workspace', 'dependencies', key]
    if (libraries.has(crateName(key, value)) || !valueAt(own, path)) take(path)
  }
  for (const section of dependencySections(theirs)) {
    const isOldSpelling = tableAt(theirs, ...section, 'dev_dependencies')
    const forTests = [...section, isOldSpelling ? 'dev_dependencies' : 'dev-dependencies']
    // The hidden tests can use a crate that the fix adds to the code, and a solution need not.
    for (const [key, value] of entriesAt(theirs, [...section, 'dependencies'])) {
      const { optional: _, ...spec } = specOf(value)
      const shared = specOf(valueAt(theirs, ['workspace', 'dependencies', key]))
      const isKnown = [before, own].some((from) => valueAt(from, [...section, 'dependencies', key]))
      if (!isKnown && !spec.path && !shared.path) setAt(own, [...forTests, key], spec)
    }
    for (const [key] of entriesAt(theirs, forTests)) take([...forTests, key])
  }
}

function takePatches({ theirs, own }: Manifests, libraries: Set<string>): void {
  const paths = [theirs, own].flatMap((manifest) =>
    entriesAt(manifest, ['patch']).flatMap(([source]) =>
      entriesAt(manifest, ['patch', source])
        .filter(([key, value]) => libraries.has(crateName(key, value)))
        .map(([key]) => ['patch', source, key]),
    ),
  )
  for (const path of paths) setAt(own, path, valueAt(theirs, path))
}

/** The fix may add a package that is itself a hidden test. */
function takeTestMembers({ theirs, own }: Manifests): void {
  const path = ['workspace', 'members']
  const members = stringsIn(valueAt(own, path))
  const added = stringsIn(valueAt(theirs, path)).filter(
    (member) => isInTestFolder(`${member}/${MANIFEST}`) && !members.includes(member),
  )
  if (added.length > 0) setAt(own, path, [...members, ...added])
}
