import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { STYLE_NAMES } from '../../../src/data/arm.ts'
import { specFrom } from '../../../src/parts/prompt/reply.ts'
import { requestFor } from '../../../src/parts/prompt/request.ts'
import { LANGUAGES, languageOf } from '../../../src/parts/prompt/rules/rules.ts'
import { styleOf } from '../../../src/parts/prompt/styles.ts'
import { lostTerms, mentions, protect, restoreTerms } from '../../../src/parts/prompt/terms.ts'
import { repository } from '../../support/folders.ts'

const PIECES = [
  ...['⟦1⟧', '⟦2:x⟧', '⟦', '⟧', '⟦⟦3⟧⟧', '$1', '$&', '`', '``', '```', '~~~', '"', "'", '「', '」'],
  ...[
    '\n',
    '\n\n',
    ' ',
    '. ',
    '。',
    '1. ',
    '# ',
    '12',
    'max_size',
    'a.py',
    'src/a/b',
    'order',
    '注文',
  ],
]
const anyText = fc
  .array(
    fc.oneof({ arbitrary: fc.constantFrom(...PIECES), weight: 4 }, fc.string({ unit: 'binary' })),
    {
      maxLength: 40,
      size: 'max',
    },
  )
  .map((pieces) => pieces.join(''))
const ownTerms = fc.array(fc.oneof(fc.constantFrom(...PIECES), fc.string({ minLength: 1 })))
const seeded = { seed: 5, numRuns: 2000 }

test('restores any text that it has protected, one that looks like a placeholder too', () => {
  const identity = fc.property(anyText, ownTerms, (text, own) => {
    const { masked, terms } = protect(text, own)
    expect(restoreTerms(masked, terms)).toBe(text)
    expect(masked.replace(/⟦\d+⟧/g, '')).not.toMatch(/[⟦⟧]/)
    expect(lostTerms(terms, text, own)).toEqual([])
  })
  fc.assert(identity, seeded)
})

const cores = (text, own) => protect(text, own).terms.map(({ core }) => core)

test('finds code, identifiers, literals, paths and the user’s own terms, and no prose', () => {
  const text = `1. Call \`f(x)\` with maxSize, MAX or max_size, e.g. 2.5 and/or "a b" (don't use 'c').
See src/lib/io, ./run, a.py, --dry-run, go() and https://example.com/a?b=1. It's first-in, first-out.
倉庫はwarehouse_idの降順で「完了」まで３回。
~~~
x = 1
~~~`
  expect(cores(text, ['first-in, first-out', '降順'])).toEqual([
    ...['f(x)', 'maxSize', 'MAX', 'max_size', '2.5', 'a b', 'c', 'src/lib/io', './run', 'a.py'],
    ...['--dry-run', 'go()', 'https://example.com/a?b=1', 'first-in, first-out'],
    ...['warehouse_id', '降順', '完了', '３', 'x = 1'],
  ])
})

function draftOf(spec, required = [], number = 1) {
  const { masked, terms } = protect(spec, required)
  return { masked, terms, language: LANGUAGES[languageOf(masked)], required, number }
}
function byRules(style, ...draft) {
  const whole = draftOf(...draft)
  return restoreTerms(styleOf(style).rules(whole), whole.terms)
}

test.for([
  [
    "Add the file. Don't sort a list if a is empty.",
    'Please add the file. Please do not sort a list if a is empty.',
    'polite-tone',
  ],
  [
    'Could you add the file? Do not sort a list if a is empty. Thanks!',
    "Add file. Don't sort list if a is empty.",
    'blunt-tone',
  ],
  [
    '値を返す。空なら呼ばない。表を見る。合計すること。上限はない。結果は整数。',
    '値を返します。空なら呼びません。表を見ます。合計してください。上限はありません。結果は整数です。',
    'polite-tone',
  ],
  [
    '値を再度返します。使いません。追加してください。変更しません。できます。整数です。',
    '値を再度返す。使わない。追加。変更しない。できる。整数。',
    'blunt-tone',
  ],
])('changes the register of %s', ([spec, expected, style]) => {
  expect(byRules(style, spec).split('\n')).toContain(expected)
})

const SPECS = ['order-processor/spec.md', 'order-processor/spec.ja.md', 'parse-duration/spec.md']

test.for(SPECS)('applies each style to %s, and takes its draft back from a model', (path) => {
  const spec = readFileSync(join(repository, 'tasks', path), 'utf8')
  const draft = draftOf(spec, [protect(spec).terms.at(-1).core])
  const texts = STYLE_NAMES.map((name) => {
    const style = styleOf(name)
    const skeleton = style.rules(draft)
    const text = restoreTerms(skeleton, draft.terms)
    expect(lostTerms(draft.terms, text).length > 0, name).toBe(style.lossy)
    expect(text.length < 0.6 * spec.length, name).toBe(style.lossy)
    expect(mentions(text, draft.required[0])).toBe(true)
    const echo = { text: requestFor(style, draft, skeleton, []).text, calls: [], stop: 'end' }
    expect(specFrom(echo, style, draft, draft.required)).toBe(`${text.trim()}\n`)
    return text
  })
  expect(new Set([spec, ...texts]).size).toBe(6)
  expect(byRules('sloppy', spec, [], 2)).not.toBe(byRules('sloppy', spec, [], 1))
  expect(byRules('sloppy', spec)).not.toMatch(/^(#|\d\.) /m)
})

test('keeps every term in a style that loses nothing, and the required ones in any', () => {
  const keeps = fc.property(anyText, fc.constantFrom(...STYLE_NAMES), (text, name) => {
    const draft = draftOf(`${text}\n\nUse it, unless it is keep_me.`, ['keep_me'])
    const skeleton = styleOf(name).rules(draft)
    expect(restoreTerms(skeleton, draft.terms)).toContain('keep_me')
    if (styleOf(name).lossy) return
    for (const index of draft.terms.keys()) expect(skeleton).toContain(`⟦${index + 1}⟧`)
  })
  fc.assert(keeps, seeded)
})
