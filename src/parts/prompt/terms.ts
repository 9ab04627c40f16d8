/** A piece of a spec that a rewrite must not change. */
export interface Term {
  kind: 'block' | 'code' | 'quoted' | 'number' | 'word'
  /** As it stands in the text, with its fence, backticks or quotes. */
  text: string
  /** The term without its quotes or marks. */
  core: string
}

export interface Protected {
  /** The text with `⟦1⟧` in place of the first term, and so on. It has no other such bracket. */
  masked: string
  terms: Term[]
}

export const PLACEHOLDER = /⟦(\d+)⟧/g

const BLOCK = String.raw`(?<block>^[ \t]*(?<fence>\x60{3,}(?=[^\x60\n]*$)|~{3,})[^\n]*(?:\n[^]*?^[ \t]*\k<fence>[\x60~]*[ \t]*$|[^]*))`
const CODE = String.raw`(?<code>(?<!\x60)(?<ticks>\x60+)(?!\x60)[^\n]*?(?<!\x60)\k<ticks>(?!\x60))`
const QUOTED = String.raw`(?<quoted>(?<!\w)(?:"[^"\n]{1,120}"|'[^'\n]{1,120}')(?!\w)|“[^“”\n]{1,120}”|「[^「」\n]{1,60}」)`
const URL = String.raw`\bhttps?://[!-~]*[\w/]`
const BRACKET = '⟦[^⟦⟧\\n]{0,80}⟧|[⟦⟧]'
const LIST_NUMBER = String.raw`(?<marker>^[ \t#>]*\d+[.)](?=\s))`
const TOKEN = String.raw`(?<token>(?<!\w)(?:--?|~?\.{0,2}/|\.)?\w+(?:[./-]+\w+|,\d{3}(?!\d))*(?:\(\)|/|%)?|[０-９]+)`

const NUMBER = /^-?[\d０-９][\d０-９.,]*%?$/
const CODE_LIKE =
  /[\d_]|[a-z][A-Z]|[A-Z]{2}|\(\)|^--|^[~./]|\/$|\/.+\/|\w\w\.[a-z]|\.\w\w|^(True|False|null|undefined|NaN)$/

/** Whether a bare word is an identifier, a path or a literal, and not prose. */
const isCodeLike = (word: string) => CODE_LIKE.test(word)

/** Matches the text itself, but not as a part of a longer word. */
function whole(text: string): string {
  const escaped = text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
  return `${/^\w/.test(text) ? '(?<!\\w)' : ''}${escaped}${/\w$/.test(text) ? '(?!\\w)' : ''}`
}

export const mentions = (text: string, term: string) => new RegExp(whole(term)).test(text)

/** Swaps each term for a placeholder. `own` are further terms, such as the words of a trade. */
export function protect(text: string, own: readonly string[] = []): Protected {
  const listed = own.toSorted((a, b) => b.length - a.length).map(whole)
  const pattern = [BLOCK, CODE, QUOTED, URL, ...listed, BRACKET, LIST_NUMBER, TOKEN].join('|')
  const numbers = new Map<string, number>()
  const terms: Term[] = []
  const masked = text.replace(new RegExp(pattern, 'gm'), (found: string, ...rest: unknown[]) => {
    const kind = kindOf(found, rest.at(-1) as Record<string, string | undefined>)
    if (!kind) return found
    if (!numbers.has(found)) {
      numbers.set(found, terms.push({ kind, text: found, core: coreOf(kind, found) }))
    }
    return `⟦${numbers.get(found)}⟧`
  })
  return { masked, terms }
}

function kindOf(found: string, groups: Record<string, string | undefined>): Term['kind'] | null {
  const wrapped = (['block', 'code', 'quoted'] as const).find((kind) => groups[kind])
  if (wrapped) return wrapped
  if (groups.marker || (groups.token && !NUMBER.test(found) && !isCodeLike(found))) return null
  return NUMBER.test(found) ? 'number' : 'word'
}

function coreOf(kind: Term['kind'], text: string): string {
  if (kind === 'block') return text.replace(/^[^\n]*\n|\n[ \t]*[`~]{3,}[ \t]*$/g, '').trim() || text
  if (kind === 'quoted') return text.slice(1, -1)
  if (kind !== 'code') return text
  const inner = text.replace(/^`+ ?| ?`+$/g, '')
  return inner.replace(/^(["'])([^"']+)\1$/, '$2') || text
}

/** The inverse of `protect`. */
export function restoreTerms(masked: string, terms: Term[]): string {
  return masked.replace(PLACEHOLDER, (placeholder, n) => terms[n - 1]?.text ?? placeholder)
}

/** Those of an original's terms that a rewrite of it lacks. */
export function lostTerms(terms: Term[], rewrite: string, own: readonly string[] = []): Term[] {
  const found = protect(rewrite, own).terms
  const cores = new Set(found.map(({ core }) => core))
  // A name that survives only in a code block has lost the sentence that was about it.
  const prose = found.reduce(
    (text, term) => (term.kind === 'block' ? text.replaceAll(term.text, '') : text),
    rewrite,
  )
  return terms.filter(({ kind, core }) => {
    if (cores.has(core)) return false
    // A plain word or a number could be there by chance.
    if (kind === 'number' || /^[A-Za-z][a-z]*$/.test(core)) return true
    return !mentions(kind === 'block' ? rewrite : prose, core)
  })
}
