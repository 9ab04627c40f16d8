// Reads the dependencies of a Cargo.toml.
import { type TomlTable, tableAt } from '../toml.ts'

export interface Dependency {
  /** The crate's own name, which its key in the manifest need not be. */
  name: string
  spec: TomlTable
  /** The kind of table that it is in, such as `dev-dependencies`. */
  kind: string
}

/** The manifest itself, and its table for each platform, as paths of keys. */
export const dependencySections = (manifest: TomlTable | undefined): string[][] => [
  [],
  ...Object.keys(tableAt(manifest, 'target') ?? {}).map((platform) => ['target', platform]),
]

/** A dependency may be written as its version alone. */
export const specOf = (value: unknown): TomlTable => tableAt(value) ?? { version: value }

export const crateName = (key: string, value: unknown) => String(specOf(value).package ?? key)

export function dependenciesOf(manifest: TomlTable | undefined): Dependency[] {
  return [...dependencySections(manifest), ['workspace']].flatMap((section) =>
    Object.entries(tableAt(manifest, ...section) ?? {})
      .filter(([kind]) => kind.endsWith('dependencies'))
      .flatMap(([kind, table]) =>
        Object.entries(tableAt(table) ?? {}).map(([key, value]) => ({
          name: crateName(key, value),
          spec: specOf(value),
          kind: section[0] === 'workspace' ? 'workspace' : kind.replace('_', '-'),
        })),
      ),
  )
}

/** The crates that these manifests use for tests and for nothing else. */
export function testLibraries(manifests: (TomlTable | undefined)[]): Set<string> {
  const all = manifests.flatMap(dependenciesOf).filter(({ kind }) => kind !== 'workspace')
  const namesOf = (forTests: boolean) =>
    all.filter(({ kind }) => (kind === 'dev-dependencies') === forTests).map(({ name }) => name)
  const forCode = new Set(namesOf(false))
  return new Set(namesOf(true).filter((name) => !forCode.has(name)))
}
