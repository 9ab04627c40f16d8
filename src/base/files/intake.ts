import { modeOf, sameTime } from './attributes.ts'
import { isInPackages } from './installed.ts'
import { type Attributes, type Entry, parentsOf, sameEntry, type Tree, TreeError } from './tree.ts'

// Editors and test runners leave these behind, which must not pass for an edit.
const LITTER = /(^|\/)(__pycache__|\.pytest_cache|\.DS_Store|\.[^/]+\.sw[px]|\.#[^/]+)(\/|$)/

export const isLitter = (path: string) => LITTER.test(path)

export interface IntakeOptions {
  maxMebibytes?: number
  maxEntries?: number
  /** Folders to leave out, by relative path. */
  skip?: string[]
  /** Further paths to leave out, with all that is below them. */
  ignore?: RegExp
  /** Records permissions, times and hard links, and what is gone of `given`. */
  exact?: boolean
  /** What is the same as in this tree is left out, and doesn't count toward the limits. */
  given?: Tree
  /** Takes each entry that is kept, and gives what to hold in its place. */
  store?(entry: Entry, path: string): Entry
}

/** Gathers a tree within limits, from a folder or from an archive. Good for one tree. */
export class Intake {
  readonly skip: string[]
  readonly exact: boolean
  readonly #options: IntakeOptions & { maxMebibytes: number; maxEntries: number; given: Tree }
  readonly #tree = new Map<string, Entry>()
  readonly #parents = new Set<string>()
  readonly #seen = new Set<string>()
  /** The folders whose contents were listed, so that what they lack is known to be gone. */
  readonly #listed = ['']
  #bytes = 0
  #entries = 0

  constructor({ skip = [], exact = false, ...options }: IntakeOptions = {}) {
    this.#options = { maxMebibytes: 256, maxEntries: 50_000, given: new Map(), ...options }
    this.skip = skip
    this.exact = exact
  }

  wants(path: string): boolean {
    const skipped = this.skip.some((folder) => `${path}/`.startsWith(`${folder}/`))
    return !skipped && !isLitter(path) && !this.#options.ignore?.test(path)
  }

  isGiven(path: string): boolean {
    return this.#options.given.has(path)
  }

  /** Call before reading an entry. Throws a `TreeError` where it would not fit. */
  admit(path: string, size: number): void {
    const { maxMebibytes, maxEntries, given } = this.#options
    // Doubled, since `given` may have no entries for the folders that hold its files.
    if (++this.#entries > maxEntries + 2 * given.size) {
      throw new TreeError(`it has more than ${maxEntries.toLocaleString('en')} files`)
    }
    if (this.#bytes + size <= maxMebibytes * 2 ** 20) return
    const known = given.get(path)
    if (known?.type !== 'file' || known.bytes.length !== size) this.#refuse()
  }

  /** Notes that a given path, with all below it, is as it was. */
  keep(path: string): void {
    this.#seen.add(path)
  }

  /** Folders may be added whether or not they are empty. */
  add(path: string, content: Entry, attributes?: Attributes): void {
    const { maxMebibytes, given, store } = this.#options
    const { mode, mtime, sameAs } = (this.exact && attributes) || {}
    const entry = this.exact ? { ...content, mode, mtime, sameAs } : content
    for (const parent of parentsOf(path)) this.#parents.add(parent)
    this.#seen.add(path)
    if (entry.type === 'folder') this.#listed.push(path)
    const known = given.get(path)
    if (known && sameEntry(entry, known)) {
      if (!this.exact || hasSameAttributes(path, entry, known)) return
    } else if (entry.type === 'file') this.#bytes += entry.bytes.length
    if (this.#bytes > maxMebibytes * 2 ** 20) this.#refuse()
    this.#tree.set(path, store?.(entry, path) ?? entry)
  }

  /** What was added at a path, even if it was left out for being as given. */
  find(path: string): Entry | undefined {
    return this.#tree.get(path) ?? this.#options.given.get(path)
  }

  /** Whatever an archive claims, a path that has others below it is a folder. */
  finish(): Tree {
    const entries = [...this.#tree].filter(
      ([path, { type }]) => !this.#parents.has(path) || (this.exact && type === 'folder'),
    )
    const gone = this.exact ? this.#gone() : []
    const absent = gone.map((path): [string, Entry] => [path, { type: 'absent' }])
    return new Map([...entries, ...absent].sort(([a], [b]) => (a < b ? -1 : 1)))
  }

  #gone(): string[] {
    const children = childrenIn(this.#options.given)
    return this.#listed
      .flatMap((folder) => [...(children.get(folder) ?? [])])
      .filter((path) => !this.#seen.has(path) && !this.#parents.has(path) && this.wants(path))
  }

  #refuse(): never {
    throw new TreeError(`it holds more than ${this.#options.maxMebibytes} MiB`)
  }
}

function hasSameAttributes(path: string, entry: Entry, known: Entry): boolean {
  if (entry.type !== 'link' && modeOf(entry) !== modeOf(known)) return false
  // Installing again gives every package a new time, and would put them all in the store.
  return isInPackages(path) || sameTime(entry, known)
}

const childIndexes = new WeakMap<Tree, Map<string, Set<string>>>()

/** The paths directly in each folder of a tree. It is worked out once, since a tree can be large. */
export function childrenIn(tree: Tree): Map<string, Set<string>> {
  const known = childIndexes.get(tree)
  if (known) return known
  const children = new Map<string, Set<string>>()
  for (let path of tree.keys()) {
    while (path) {
      const parent = path.slice(0, Math.max(0, path.lastIndexOf('/')))
      const siblings = children.get(parent)
      children.set(parent, (siblings ?? new Set<string>()).add(path))
      path = siblings ? '' : parent
    }
  }
  childIndexes.set(tree, children)
  return children
}
