// Says which packages `cargo test` runs for a project, and with which arguments.
import { changesBetween } from '../../../../base/files/tree.ts'
import { quote } from '../../../../base/shell.ts'
import { type Argument, argumentWords, shellText } from '../argument-words.ts'
import { folderOf, upwardFrom } from '../folders.ts'
import type { Project } from '../test-runner.ts'
import { tableAt } from '../toml.ts'
import { cargoManifestIn, crateFolders, isListed } from './packages.ts'

const TAKES_VALUE =
  /^(-[pFjZ]|--(package|exclude|features|test|bin|example|bench|target(-dir)?|manifest-path|profile|jobs|config|color|(message-)?format|skip|test-threads|logfile))$/
/** These change the output that results are read from, or refuse a merged manifest. */
const DROPPED =
  /^(-q|-v+|--(quiet|verbose|color|(message-)?format|locked|frozen|no-fail-fast))(=|$)/
const CHOOSES_PACKAGES = /^(-p|--(package|workspace|all|manifest-path)(=|$))/

/** An option with its value, or a filter. */
type Phrase = Argument[]

const wordOf = ([first]: Phrase) => first?.value ?? ''
const isOption = (phrase: Phrase) => wordOf(phrase).startsWith('-')
const textOf = (phrases: Phrase[]) => shellText(phrases.flat())

export class CargoArguments {
  readonly #scope: string
  readonly #forCargo: Phrase[]
  readonly #forHarness: Phrase[]

  constructor(project: Project) {
    const words = argumentWords(project.args)
    const end = words.findIndex(({ value }) => value === '--')
    this.#forCargo = phrasesOf(end < 0 ? words : words.slice(0, end))
    this.#forHarness = phrasesOf(end < 0 ? [] : words.slice(end + 1))
    const isChosen = this.#forCargo.some((phrase) => CHOOSES_PACKAGES.test(wordOf(phrase)))
    this.#scope = !isChosen && needsWholeWorkspace(project) ? '--workspace' : ''
  }

  /** Shell words that say what to build. */
  get building(): string {
    return `${this.#scope} ${textOf(this.#forCargo.filter(isOption))}`.trim()
  }

  /** Shell words for the task's tests. Where it filters them, `canaries` are more filters. */
  testing(canaries: string[]): string {
    const isFiltered = ![...this.#forCargo, ...this.#forHarness].every(isOption)
    const more = isFiltered ? canaries.join(' ') : ''
    return `${this.#scope} ${textOf(this.#forCargo)} -- ${textOf(this.#forHarness)} ${more}`
  }

  /** Shell words for these tests alone. */
  testingOnly(names: string[]): string {
    const options = this.#forHarness.filter(
      (phrase) => isOption(phrase) && wordOf(phrase) !== '--exact',
    )
    return `${this.building} -- ${textOf(options)} --exact ${names.map(quote).join(' ')}`
  }
}

function phrasesOf(words: Argument[]): Phrase[] {
  const phrases: Phrase[] = []
  for (const word of words) {
    const last = phrases.at(-1)
    if (last?.length === 1 && TAKES_VALUE.test(wordOf(last))) last.push(word)
    else phrases.push([word])
  }
  return phrases.filter((phrase) => !DROPPED.test(wordOf(phrase)))
}

/** A workspace's `default-members` apply, unless the fix changes a package that they leave out. */
function needsWholeWorkspace({ starter, reference, cwd }: Project): boolean {
  const workspace = tableAt(cargoManifestIn(reference, cwd), 'workspace')
  if (!workspace?.['default-members']) return Boolean(workspace)
  const packages = crateFolders(reference)
  return [...changesBetween(starter, reference).keys()].some((path) => {
    const home = upwardFrom(folderOf(path)).find((folder) => packages.includes(folder))
    const isCode = path.endsWith('.rs') && home !== undefined
    return isCode && !isListed(reference, cwd, 'default-members', home)
  })
}
