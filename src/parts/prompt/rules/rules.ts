import { hashData } from '../../../base/hash.ts'
import { mentions, PLACEHOLDER, type Protected, restoreTerms } from '../terms.ts'
import { english } from './english.ts'
import { japanese } from './japanese.ts'
import type { Language } from './language.ts'

export const LANGUAGES = { en: english, ja: japanese }

export function languageOf(masked: string): keyof typeof LANGUAGES {
  const count = (letters: RegExp) => masked.match(letters)?.length ?? 0
  const kana = count(/[\p{sc=Hiragana}\p{sc=Katakana}]/gu)
  return kana * 4 > count(/[a-z]/gi) ? 'ja' : 'en'
}

export interface Draft extends Protected {
  language: Language
  /** Terms that even a lossy style keeps. */
  required: readonly string[]
  /** Which rewrite this is. It decides what a rule leaves to chance. */
  number: number
}

/** A rule pass. It takes masked text, and gives masked text. */
export type Rules = (draft: Draft) => string

interface Line {
  /** The line's indent, and its heading or list mark. */
  mark: string
  sentences: string[]
  /** A heading, a table row or a code block, which has no sentence to reword. */
  fixed: 'heading' | 'table' | 'block' | false
}

const MARK = /^\s*(?:#+ |[-*+>] |・|\d+[.)] )*/
const SENTENCE_END = /(?<=[。！？])(?![）」])|(?<=[.!?])(?<!\b(?:e\.g|i\.e|vs)\.)\s+/
const ASIDE = / ?\([^()]*\)|（[^（）]*）/g

function linesOf({ masked, terms, language }: Draft): Line[] {
  const isBlock = (text: string) => terms[Number(/^⟦(\d+)⟧$/.exec(text)?.[1]) - 1]?.kind === 'block'
  const lines: Line[] = []
  for (const text of masked.trimEnd().split('\n')) {
    const [mark = ''] = MARK.exec(text) ?? []
    const body = text.slice(mark.length).trimEnd()
    const fixed = mark.includes('#')
      ? 'heading'
      : body[0] === '|'
        ? 'table'
        : isBlock(body) && 'block'
    const last = lines.at(-1)
    // A hard-wrapped sentence goes on from the line before.
    const wrapped = last && !last.fixed && !fixed && !mark.trim() && body && last.sentences[0]
    if (wrapped && !/[。！？:：]$/.test(wrapped)) last.sentences[0] += language.space + body
    else lines.push({ mark, fixed, sentences: body ? [body] : [] })
  }
  const split = (text: string) => text.split(SENTENCE_END).filter((one) => one.trim())
  return lines.map((line) =>
    line.fixed ? line : { ...line, sentences: line.sentences.flatMap(split) },
  )
}

function inRegister(draft: Draft, register: 'courteous' | 'curt'): string {
  const { language } = draft
  return linesOf(draft)
    .map(({ mark, sentences, fixed }) => {
      const reworded = fixed ? sentences : sentences.map(language[register]).filter(Boolean)
      return mark + reworded.join(language.space)
    })
    .join('\n')
}

function framed(draft: Draft, ...closing: string[]): string {
  const { greeting, thanks } = draft.language
  return [greeting, inRegister(draft, 'courteous'), ...closing, thanks].join('\n\n')
}

/** The first sentence of each line, unless it is fine print, and whatever holds a required term. */
function gist(draft: Draft): string[] {
  const { language, terms, required } = draft
  const all = linesOf(draft).flatMap(({ sentences, fixed }) =>
    sentences.map((text, index) => ({ text, fixed, leads: index === 0 })),
  )
  const short = all.map(({ text, fixed, leads }) =>
    !fixed && leads && !language.finePrint.test(text) ? language.curt(text.replace(ASIDE, '')) : '',
  )
  const keep = (index: number) => {
    const { text = '', fixed } = all[index] ?? {}
    short[index] = (!fixed && language.curt(text)) || text
  }
  // The first code block is mostly the signature, without which there is no task.
  const signature = all.findIndex(({ fixed }) => fixed === 'block')
  if (signature >= 0) keep(signature)
  for (const term of required) {
    const has = (text: string) => mentions(restoreTerms(text, terms), term)
    if (!short.some(has)) keep(all.findIndex(({ text }) => has(text)))
  }
  if (!short.some(Boolean)) keep(0)
  // A lead-in says nothing once what it led to is gone.
  const dangles = (text: string, index: number) =>
    /[:：]$/.test(text) && !short[index + 1] && !text.match(PLACEHOLDER) && index > 0
  return short.filter((text, index) => text && !dangles(text, index))
}

const unpunctuated = (text: string) => text.replace(/[.。:：]$/, '')

function runOn(draft: Draft): string {
  const { language, terms, number } = draft
  const draw = (text: string) => hashData([number, text])
  const [first = '', ...rest] = gist(draft).map((text) => unpunctuated(text).toLowerCase())
  const shuffled = rest.toSorted((a, b) => (draw(a) < draw(b) ? -1 : 1))
  const isBlock = (text: string) => /^\s*(```|~~~)/.test(restoreTerms(text, terms))
  const thoughts = [first, ...shuffled]
  return thoughts.reduce((all, text, index) => {
    const filler =
      language.fillers[Number.parseInt(draw(text).slice(-4), 16) % language.fillers.length]
    return all + ([text, thoughts[index - 1] ?? ''].some(isBlock) ? '\n' : filler) + text
  })
}

export const RULES = {
  none: ({ masked }) => masked,
  courteous: (draft) => framed(draft),
  thorough: (draft) => framed(draft, draft.language.takeCare),
  curt: (draft) => inRegister(draft, 'curt'),
  gist: (draft) => gist(draft).map(unpunctuated).join('\n'),
  runOn,
} satisfies Record<string, Rules>
