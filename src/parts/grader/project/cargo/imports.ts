// Reads the tree of a `use` declaration.
import { listOf, type Token } from './tokens.ts'

export interface Import {
  /** The name that it binds. Where it binds none, as with `a::*` or `a as _`, the same as `text`. */
  name: string
  /** What a `use` of this alone would say, such as `std::io as stdio`. */
  text: string
}

export function rustImportsOf(tokens: Token[], parents: string[] = []): Import[] {
  const words = tokens.filter(({ text }) => text !== ';' && text !== ':')
  const segments = [...parents, ...words.map(({ text }) => text)]
  const list = words.at(-1)?.inside
  if (list) return listOf(list).flatMap((part) => rustImportsOf(part, segments.slice(0, -1)))
  const alias = segments.at(-2) === 'as' ? segments.splice(-2)[1] : undefined
  if (segments.length > 1 && segments.at(-1) === 'self') segments.pop()
  const text = segments.join('::') + (alias ? ` as ${alias}` : '')
  const name = alias ?? segments.at(-1) ?? ''
  return [{ name: name === '*' || name === '_' ? text : name, text }]
}
