import type { Additions } from './additions.ts'
import { codeOfLines } from './additions.ts'
import { declaredBy } from './new-names.ts'

// Checks a spec against the commit: that it gives nothing away, and that it asks for enough.

const SHORTEST_QUOTE = 8
const LEAST_WORDS = 7
const LOOKS_LIKE_CODE = /[=+*<>[?|&%]|\(.*[^()].*\)|\breturn\b.*[-/(]/
const IMPORT = /^\s*(import|from|use|package|using|#include)\b|\brequire\(/
const LITERAL = /"((?:\\.|[^"\\\n])*)"|'((?:\\.|[^'\\\n])*)'|`([^`\n]*)`/g
const PLACEHOLDER = /\$?\{[^}]*\}|%[-+#.\d]*[a-zA-Z]|\\\w/
const TEST_TITLE = /^\s*(x?(it|test|describe|context|suite)(\.\w+)*\(|t\.Run\(|@DisplayName|""")/

const squeezed = (text: string) => text.replace(/[\s;]/g, '').replaceAll('"', "'")

/** The code of the fix that a text holds, and that neither the starter nor the tests have. */
export function quotesOfFix(text: string, { source, tests, before }: Additions): string[] {
  const lines = codeOfLines(source)
    .split('\n')
    .filter((line) => !IMPORT.test(line))
  const body = lines.map((line) => {
    // A declaration is an interface, which a spec may give. What follows it on its line is not.
    const rest = /(?:\{|=>|\):|=(?![^(]*\)))(.*)/.exec(line)?.[1]
    return declaredBy(line) ? (rest ?? '') : line
  })
  const fix = squeezed(body.join(''))
  const spans = [...text.matchAll(/`([^`\n]+)`/g)].map(([, span = '']) => span)
  const [said, open] = [squeezed(text), squeezed(before + codeOfLines(tests))]
  const quoted = [
    ...body
      .map((line) => line.replace(/^[\s}]*|[\s{},]*$/g, ''))
      .filter((line) => said.includes(squeezed(line))),
    ...spans.filter((span) => fix.includes(squeezed(span))),
  ]
  return [...new Set(quoted)].filter(
    (code) =>
      squeezed(code).length >= SHORTEST_QUOTE &&
      LOOKS_LIKE_CODE.test(code) &&
      !open.includes(squeezed(code)),
  )
}

const wordsOf = (text: string) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []

/** Texts that the fix adds and the tests look for, which neither the starter nor the spec has. */
export function unstatedWording(spec: string, { source, tests, before }: Additions): string[] {
  const flat = (text: string) => ` ${wordsOf(text).join(' ')} `
  const asserted = flat(
    codeOfLines(tests)
      .split('\n')
      .filter((line) => !TEST_TITLE.test(line))
      .join('\n'),
  )
  const code = codeOfLines(source)
    .split('\n')
    .filter((line) => !IMPORT.test(line))
  const literals = [...code.join('\n').matchAll(LITERAL)].map(
    (match) => match[1] ?? match[2] ?? match[3] ?? '',
  )
  const demanded = [...new Set(literals)].flatMap((literal) => {
    const phrases = literal
      .split(PLACEHOLDER)
      .filter((part) => /\p{L} +\p{L}/u.test(part))
      .flatMap((part) => {
        const words = wordsOf(part)
        return words
          .slice(0, Math.max(1, words.length - 2))
          .map((_, at) => ` ${words.slice(at, at + 3).join(' ')} `)
      })
      .filter((phrase) => asserted.includes(phrase))
    return phrases.length > 0 ? { literal, phrases } : []
  })
  if (demanded.length === 0) return []
  const given = flat(spec) + flat(before)
  return demanded.flatMap(({ literal, phrases }) =>
    phrases.every((phrase) => given.includes(phrase)) ? [] : literal,
  )
}

/** A script without spaces counts two letters as a word. */
export function isThin(description: string): boolean {
  const text = description.replace(/^\w+(\([^)]*\))?!?:/, '')
  const unspaced = text.match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/gu) ?? []
  return (
    text.split(/\s+/).filter((word) => /\p{L}/u.test(word)).length + unspaced.length / 2 <
    LEAST_WORDS
  )
}
