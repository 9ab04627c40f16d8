// Finds the items of a Rust file, and tells those that exist only for tests.
import { type Import, rustImportsOf } from './imports.ts'
import { isDocComment, listOf, spelling, type Token, tokensOf } from './tokens.ts'

export interface RustItem {
  /** Such as `mod`, `fn` or `use`. It is `!` for the call of a macro. */
  keyword: string
  /** What it declares or imports. For an `impl` or a call, its first words. */
  names: string[]
  /** What the item imports, if it is a `use`. */
  imports?: Import[]
  /** Where the item starts, with its attributes and doc comments. */
  start: number
  end: number
  /** The item's attributes, each as `spelling` gives it. */
  attributes: string[]
  /** The item is compiled only for tests. */
  isTest: boolean
  /** The item is a test function, or has one inside. */
  holdsTests: boolean
  /** The inside of a module, `impl`, trait or call. */
  body?: Body
}

export interface Body {
  items: RustItem[]
  end: number
  /** The body starts with `#![cfg(test)]`. */
  isTest: boolean
}

const KEYWORD = /^(mod|fn|use|impl|trait|struct|enum|union|type|crate|macro_rules|!)$/
const TEST_ATTRIBUTE = /^((\w+_)?test|rstest|test_(case|matrix)|quickcheck|proptest|bench)$/

export const parseRust = (source: string) => bodyOf(tokensOf(source), source.length)

function bodyOf(tokens: Token[], end: number): Body {
  const body: Body = { items: [], end, isTest: false }
  for (let at = 0; at < tokens.length; ) {
    if (tokens[at]?.text === '#' && tokens[at + 1]?.text === '!') {
      body.isTest ||= isCfgTest(tokens[at + 2]?.inside ?? [])
      at += 3
      continue
    }
    const first = at
    at = itemEnd(tokens, first)
    body.items.push(itemOf(tokens.slice(first, at)))
  }
  return body
}

function itemEnd(tokens: Token[], first: number): number {
  let needsSemicolon = false
  let isKnown = false
  for (let at = first; at < tokens.length; at++) {
    const [text = '', next = ''] = [tokens[at]?.text, tokens[at + 1]?.text]
    needsSemicolon ||= !isKnown && (text === 'use' || text === '=')
    isKnown ||= /^(fn|impl|trait|struct|enum|!)$/.test(text)
    // Braces before one of these are a generic argument, as in `Buffer<{ N + 1 }>`.
    if (text === ';' || (text === '{' && !needsSemicolon && !/^[>,]$/.test(next))) return at + 1
  }
  return tokens.length
}

function itemOf(all: Token[]): RustItem {
  const attributes: Token[][] = []
  let at = 0
  for (let token = all[at]; token && (token.text === '#' || isDocComment(token)); token = all[at]) {
    if (token.text === '#') attributes.push(all[++at]?.inside ?? [])
    at++
  }
  const tokens = all.slice(at)
  const { keyword, names, imports } = declarationOf(tokens)
  const last = tokens.at(-1)
  const hasBody = last?.text === '{' && /^(mod|impl|trait|!)$/.test(keyword)
  const body = hasBody ? bodyOf(last.inside ?? [], last.end - 1) : undefined
  const isTestFunction = keyword === 'fn' && attributes.some(marksTest)
  const holdsTests = isTestFunction || Boolean(body?.items.some((item) => item.holdsTests))
  const isTestModule =
    tokens[0]?.text === 'mod' && (names[0] === 'tests' || (names[0] === 'test' && holdsTests))
  const wrapsTests = keyword === '!' && holdsTests && body?.items.every((item) => item.isTest)
  return {
    keyword,
    names,
    imports,
    start: all[0]?.start ?? 0,
    end: all.at(-1)?.end ?? 0,
    attributes: attributes.map(spelling),
    isTest:
      isTestFunction || isTestModule || wrapsTests || body?.isTest || attributes.some(isCfgTest),
    holdsTests,
    body,
  }
}

function declarationOf(tokens: Token[]): Pick<RustItem, 'keyword' | 'names' | 'imports'> {
  const words = tokens.map(({ text }) => text)
  const at = words.findIndex(
    (word, place) =>
      KEYWORD.test(word) ||
      (/^(const|static)$/.test(word) && words.slice(place + 2, place + 4).includes(':')),
  )
  const [keyword = '', rest] = [words[at], tokens.slice(at + 1)]
  if (keyword === 'use' || keyword === 'crate') {
    const imports = rustImportsOf(rest)
    return {
      keyword,
      names: imports.map(({ name }) => name),
      ...(keyword === 'use' && { imports }),
    }
  }
  if (keyword === 'impl' || at < 0) return { keyword, names: [spelling(tokens.slice(0, -1))] }
  if (keyword === '!') return { keyword, names: [spelling(tokens.slice(0, at + 1))] }
  const name = rest.find(({ text }) => text !== '!' && text !== 'mut')?.text
  return { keyword, names: [name && name !== '_' ? name : spelling(tokens)] }
}

const isCfgTest = ([name, predicate]: Token[]) =>
  name?.text === 'cfg' && listOf(predicate?.inside).some(requiresTest)

function requiresTest([name, list]: Token[]): boolean {
  const parts = listOf(list?.inside)
  if (name?.text === 'all') return parts.some(requiresTest)
  if (name?.text === 'any') return parts.length > 0 && parts.every(requiresTest)
  return name?.text === 'test' && !list
}

function marksTest(attribute: Token[]): boolean {
  const [name, list] = attribute
  if (name?.text === 'cfg_attr') return listOf(list?.inside).slice(1).some(marksTest)
  return TEST_ATTRIBUTE.test(attribute.findLast(({ inside }) => !inside)?.text ?? '')
}

/** The test items of a body, however deep in its other items they lie. */
export const testsIn = (body: Body | undefined): RustItem[] =>
  body?.items.flatMap((item) => (item.isTest ? item : testsIn(item.body))) ?? []
