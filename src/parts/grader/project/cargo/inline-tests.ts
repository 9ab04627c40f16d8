// Makes one Rust file of the agent's code and the author's inline tests.
import { type Body, parseRust, type RustItem, testsIn } from './items.ts'

interface Edit {
  start: number
  end: number
  text: string
}

/** Three versions of one file. A version that doesn't exist is empty. */
interface Versions {
  authors: string
  starters: string
  agents: string
}

const sharesName = (a: RustItem, b: RustItem) => a.names.some((name) => b.names.includes(name))
const isSame = (a: RustItem, b: RustItem) => a.keyword === b.keyword && sharesName(a, b)
const textOf = (source: string, { start, end }: RustItem) => source.slice(start, end)
const insertion = (at: number, text: string): Edit => ({ start: at, end: at, text })

export function mergeInlineTests(versions: Versions): string {
  const { authors, starters, agents } = versions
  const oldTests = testsIn(parseRust(starters)).map((item) => textOf(starters, item))
  const edits = editsOf(parseRust(authors).items, parseRust(agents), versions, oldTests)
  let merged = ''
  let at = 0
  for (const { start, end, text } of edits.sort((a, b) => a.start - b.start || a.end - b.end)) {
    merged += agents.slice(at, start) + text
    at = end
  }
  return merged + agents.slice(at)
}

function editsOf(theirs: RustItem[], own: Body, versions: Versions, oldTests: string[]): Edit[] {
  const { authors, agents } = versions
  const tests = theirs.filter((item) => item.isTest && !isProvided(item, own))
  const makesWay = (item: RustItem) => {
    if (!item.isTest) return tests.some((test) => isTestModule(test) && isSame(test, item))
    const isAuthors =
      tests.some((test) => sharesName(test, item)) || oldTests.includes(textOf(agents, item))
    return isAuthors || item.holdsTests || loadsTests(item)
  }
  const removed = new Map(own.items.filter(makesWay).map((item) => [item, '']))

  const added = tests.flatMap((test) => {
    const text = withLostImports(textOf(authors, test), test, theirs, own)
    const [place] = [...removed].find(([item, taken]) => !taken && isSame(item, test)) ?? []
    if (!place) return insertion(placeFor(test, theirs, own), `\n${text}\n`)
    removed.set(place, text)
    return []
  })
  const inKept = own.items.flatMap((item) => {
    if (removed.has(item)) return []
    // The agent's code may need its own test helper, but the author's tests don't use it.
    if (item.isTest) return insertion(item.start, '#[allow(unused)] ')
    return item.body ? editsOf(counterpartOf(item, theirs, own), item.body, versions, oldTests) : []
  })
  const replaced = [...removed].map(([{ start, end }, text]) => ({ start, end, text }))
  return [...added, ...inKept, ...replaced]
}

/** Through `use super::*`, tests rely on imports of the author's code that the agent's may lack. */
function withLostImports(text: string, test: RustItem, theirs: RustItem[], own: Body): string {
  const inside = test.body?.items.flatMap(({ names }) => names) ?? []
  if (test.keyword !== 'mod' || !inside.includes('super::*')) return text
  const around = own.items.flatMap(({ isTest, names }) => (isTest ? [] : names))
  const words = new Set(text.match(/\w+/g))
  const hasGlob = around.some((name) => name.endsWith('*'))
  const lost = theirs
    .flatMap((item) => (isAlways(item) && item.imports) || [])
    .filter(({ name }) => !inside.includes(name) && !around.includes(name) && !name.endsWith('*'))
    // A trait is used without being named, and only the standard library's are sure to exist.
    .filter((one) => /^(std|core)::/.test(one.text) || (words.has(one.name) && !hasGlob))
    .map((one) => `#[allow(unused)] use ${one.text.replace(/^super::/, 'super::$&')}; `)
  return `${text.slice(0, -1)}${lost.join('')}}`
}

const isAlways = ({ isTest, attributes }: RustItem) =>
  !isTest && !attributes.some((text) => text.startsWith('cfg('))

const isTestModule = (item: RustItem) =>
  item.keyword === 'mod' && (item.holdsTests || loadsTests(item))

/** Whether it is a module whose file, by its name, holds tests or is removed with them. */
const loadsTests = ({ keyword, body, names, attributes }: RustItem) =>
  keyword === 'mod' &&
  !body &&
  /test/.test([...names, ...attributes.filter((text) => text.startsWith('path='))].join())

/** Whether the agent's code now always has what the author declares only for tests. */
function isProvided(test: RustItem, { items }: Body): boolean {
  if (test.holdsTests || /^(mod|impl|!)$/.test(test.keyword)) return false
  const always = items.filter(isAlways)
  return test.names.every((name) => always.some(({ names }) => names.includes(name)))
}

/** A macro is known only below its definition, so helpers keep their place and tests go last. */
function placeFor(test: RustItem, theirs: RustItem[], own: Body): number {
  if (test.holdsTests) return own.end
  const above = theirs
    .slice(0, theirs.indexOf(test))
    .flatMap((sibling) => own.items.find((item) => isSame(item, sibling)) ?? [])
  return above.at(-1)?.end ?? own.items[0]?.start ?? own.end
}

/** Blocks such as `impl Stack` can repeat. They pair in order, and the last takes the rest. */
function counterpartOf(item: RustItem, theirs: RustItem[], own: Body): RustItem[] {
  const isAlike = (other: RustItem) => !other.isTest && isSame(other, item)
  const alike = own.items.filter(isAlike)
  const at = alike.indexOf(item)
  return theirs
    .filter(isAlike)
    .slice(at, at === alike.length - 1 ? undefined : at + 1)
    .flatMap(({ body }) => body?.items ?? [])
}
