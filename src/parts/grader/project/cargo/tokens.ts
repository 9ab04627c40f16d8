// Cuts Rust source into tokens, as far as is needed to match its brackets. It accepts any text.

export interface Token {
  /** The token's text. A pair of brackets has the opening one. */
  text: string
  start: number
  end: number
  /** What stands between a pair of brackets. */
  inside?: Token[]
}

const COMMENT_START = /\/\/[^\n]*|\/\*|^\uFEFF?#!(?!\s*\[)[^\n]*/
const STRING = /[bc]?r(#*)".*?"\1|"[^"\\]*(?:\\.[^"\\]*)*"/
const CHARACTER = /'(?:[^'\\]|\\.[^']*)'/
const WORD_OR_SIGN = /(?:r#)?\p{ID_Continue}+|\S/u
const TOKEN = [COMMENT_START, STRING, CHARACTER, WORD_OR_SIGN].map(({ source }) => source).join('|')

const isComment = ({ text }: Token) => /^(\/[/*]|\uFEFF?#!)/.test(text)

/** Whether a token is a comment that documents the item after it. */
export const isDocComment = ({ text }: Token) => /^\/(\/\/(?!\/)|\*\*(?![*/]))/.test(text)

/** Other comments are left out. A bracket that is never closed runs to the end. */
export function tokensOf(source: string): Token[] {
  const top: Token[] = []
  const open: Token[] = []
  const pattern = new RegExp(TOKEN, 'gsu')
  for (let match = pattern.exec(source); match; match = pattern.exec(source)) {
    if (match[0] === '/*') pattern.lastIndex = commentEnd(source, match.index)
    const [start, end] = [match.index, pattern.lastIndex]
    const token: Token = { text: source.slice(start, end), start, end }
    if (isComment(token) && !isDocComment(token)) continue
    const innermost = open.at(-1)
    if (innermost && /^[)\]}]$/.test(token.text)) {
      innermost.end = end
      open.pop()
      continue
    }
    const siblings = innermost?.inside ?? top
    siblings.push(token)
    if (/^[([{]$/.test(token.text)) open.push(Object.assign(token, { inside: [] }))
  }
  for (const token of open) token.end = source.length
  return top
}

/** Block comments nest. */
function commentEnd(source: string, start: number): number {
  let depth = 0
  for (const { 0: mark, index } of source.slice(start).matchAll(/\/\*|\*\//g)) {
    depth += mark === '/*' ? 1 : -1
    if (depth === 0) return start + index + 2
  }
  return source.length
}

/** The runs of tokens between commas. */
export function listOf(tokens: Token[] = []): Token[][] {
  const list: Token[][] = [[]]
  for (const token of tokens) {
    if (token.text === ',') list.push([])
    else list.at(-1)?.push(token)
  }
  return list.filter((run) => run.length > 0)
}

/** Tokens as text, without spaces or closing brackets. */
export const spelling = (tokens: Token[] = []): string =>
  tokens.map(({ text, inside }) => text + spelling(inside)).join('')
