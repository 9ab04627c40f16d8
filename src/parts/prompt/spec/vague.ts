import { passagesOf } from './passages.ts'

export interface VagueWord {
  word: string
  line: number
  /** What an example should settle. */
  question: string
}

const ON_THE_LIMIT = 'Is a value exactly on the limit in or out?'

const VAGUE: [words: RegExp, question: string][] = [
  [
    /\b(non-?empty|empty|blank)\b|空(?![白港間気])|未入力/i,
    'Does only whitespace count, or a missing value?',
  ],
  [
    /\b(duplicates?|duplicated|unique|identical)\b|重複|同一|一意/i,
    'Which fields must agree, and do case and spacing matter?',
  ],
  [
    /\b(within|deadline|overdue|late|expired)\b|期限|以内/i,
    'Is the last day or value itself in or out?',
  ],
  [
    /\b(exceeds?|(?:up to|between|over|under|above|below|until)(?= \W?\d))\b|まで|超え|の間/i,
    ON_THE_LIMIT,
  ],
  [
    /\b(recent(ly)?|large|small|too (many|long|short|old))\b|最近|高額|大きい|小さい/i,
    'From which number on?',
  ],
  [
    /\b(invalid|malformed|appropriate(ly)?|reasonable|properly|gracefully)\b|不正な|適切/i,
    'Which case is the nearest that still passes?',
  ],
  [/(?<!n't |not |never )\bround(ed|ing)?\b(?! (up|down))|丸め/i, 'Which way does a half go?'],
]

const EXAMPLE =
  /\b(for example|for instance|e\.g\.|such as|exactly|inclusive|exclusive|itself|counts? as|that is,|i\.e\.)|例えば|例[:：]|たとえば|ちょうど|を含[むみめ]|みなす/i

/** The words of a spec that leave a boundary open, where their own passage gives no example. */
export function vagueWords(spec: string): VagueWord[] {
  return passagesOf(spec).flatMap(({ line, text }) => {
    if (EXAMPLE.test(text)) return []
    const prose = text.replace(/`[^`]*`/g, '')
    return VAGUE.flatMap(([words, question]) => {
      const [word] = words.exec(prose) ?? []
      return word ? { word: word.toLowerCase(), line, question } : []
    })
  })
}
