// Adds a canary to each crate, and to each source file that has tests, whose name it then tells.
import { fileEntry, type Tree, textAt } from '../../../../base/files/tree.ts'
import type { ProjectJob } from '../test-runner.ts'
import { type Crate, twinOf } from './crates.ts'

/** What could put another macro in the place of an assertion. */
const SHADOWING = /macro_rules\s*!\s*(\$|(r#)?(assert|panic))|macro_use/g
const ASSERTIONS = {
  assert: 'assert!(false)',
  assert_eq: 'assert_eq!(0, 1)',
  assert_ne: 'assert_ne!(0, 0)',
  panic: 'panic!()',
}

export class Canaries {
  readonly #canary: string
  readonly #crates: Crate[]
  /** A canary's name ends in the index of its file. */
  readonly #paths: string[]

  constructor(crates: Crate[], canary: string) {
    this.#canary = canary
    this.#crates = crates.filter(({ harness }) => harness)
    const paths = this.#crates.flatMap(({ root, files }) => [
      root,
      ...files.filter((file) => file.hasInlineTests).map(({ path }) => path),
    ])
    this.#paths = [...new Set(paths)]
  }

  files({ workspace }: ProjectJob, starter: Tree): Tree {
    // A panic would reach a hook that another test has set, so these run only where needed.
    const assertions = mayShadow(workspace, starter)
      ? Object.entries(ASSERTIONS).map(([name, call]) => `#[test] fn ${name}() { ${call} }`)
      : []
    const tests = ['#[test] #[should_panic] fn fails() {}', ...assertions].join(' ')
    const doctest = `#[cfg(doctest)] #[doc = "\`\`\`compile_fail\\n\`\`\`"] mod ${this.#canary} {}\n`
    const files = this.#paths.flatMap((authors, index) => {
      const path = workspace.has(authors) ? authors : twinOf(authors)
      const text = textAt(workspace, path)
      if (text === undefined) return []
      const isLibrary = this.#crates.some(({ root, kind }) => root === path && kind === 'lib')
      const module = `\n#[cfg(test)] mod ${this.#canary}_${index} { ${tests} }\n`
      return [[path, fileEntry(text + module + (isLibrary ? doctest : ''))] as const]
    })
    return new Map(files)
  }

  /** Filters for the test harness that let every canary through, with `--exact` or without. */
  filters(): string[] {
    const names = this.#crates.flatMap(({ files }) =>
      files.flatMap(({ path, prefix }) => {
        const index = this.#paths.indexOf(path)
        return index < 0 ? [] : `${prefix}${this.#canary}_${index}::fails`
      }),
    )
    return [this.#canary, ...new Set(names)]
  }

  /** Gives the file of a test, from the canaries that ran with it. Undefined where none tells. */
  fileFinder(names: string[]): (test: string) => string | undefined {
    const pattern = new RegExp(`^(.*)${this.#canary}_(\\d+)::fails$`)
    const modules = names
      .flatMap((name) => {
        const [, prefix, index] = pattern.exec(name) ?? []
        return prefix === undefined ? [] : { prefix, index: Number(index) }
      })
      .sort((a, b) => b.prefix.length - a.prefix.length || a.index - b.index)
    return (test) => this.#paths[modules.find(({ prefix }) => test.startsWith(prefix))?.index ?? -1]
  }
}

function mayShadow(workspace: Tree, starter: Tree): boolean {
  const countIn = (tree: Tree, path: string) => textAt(tree, path)?.match(SHADOWING)?.length ?? 0
  return [...workspace.keys()].some(
    (path) =>
      path.endsWith('.rs') &&
      !/(^|\/)target\/(debug|release)\//.test(path) &&
      countIn(workspace, path) > countIn(starter, path),
  )
}
