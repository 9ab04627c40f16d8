import { join } from 'node:path'
import { expect, test } from 'vitest'
import { judgeKinds } from '../../src/analysis/gate/kinds.ts'
import { findings } from '../../src/analysis/tally/findings.ts'
import { FORBIDDEN, wordsIn } from '../../src/analysis/tally/hints.ts'
import { readKindMap } from '../../src/analysis/tally/kinds.ts'
import { picksIn } from '../../src/analysis/tally/picks.ts'
import { MERGES, tallyOf } from '../../src/analysis/tally/tally.ts'
import { hashBytes } from '../../src/base/hash.ts'
import { decodeLeniently } from '../../src/base/input/text.ts'
import { KINDS, PICKS, tsv } from '../support/answers.ts'
import { folder } from '../support/folders.ts'

const merges = Object.entries(MERGES).map(([name, merge]) => ({ name, merge }))
const count = (picks, inputHash = () => 'same') =>
  tallyOf(
    picks.map((ids, index) => ({
      name: `#${index + 1}`,
      text: ids && tsv(ids),
      inputHash: inputHash(index),
    })),
    { name: 'a', map: { byId: KINDS }, k: 3 },
    merges,
  )
const faults = ({ validity }) =>
  validity.filter(({ status }) => status !== 'passed').map(({ check }) => check)

test('keeps three secrets with 9, 7 and 7 votes, and names the deletions that 6 of 12 picked', () => {
  const tally = count([...PICKS, null])
  const [majority, preserving] = tally.merges
  expect(majority.kept).toEqual(
    [9, 7, 7].map((votes, index) => ({ id: `S${index + 1}`, kind: 'secret', votes })),
  )
  expect(majority.dropped).toMatchObject([
    { kind: 'deletion', answers: { count: 6, n: 12 } },
    { kind: 'total' },
  ])
  expect(majority.dropped[0].answers.interval.map((end) => end.toFixed(3))).toEqual([
    '0.254',
    '0.746',
  ])
  expect(preserving).toMatchObject({
    kept: [{ id: 'S1' }, { id: 'D1' }, { id: 'T1' }],
    dropped: [],
  })
  expect([faults(tally), tally.empty, majority.tied]).toEqual([[], ['#13'], []])

  const passes = (bounds, negated = false) =>
    judgeKinds(tally, bounds, negated).map((verdict) => verdict.passes)
  expect([passes({ share: 0.5 }), passes({ answers: 7 }), passes({ share: 0.5 }, true)]).toEqual([
    [false, true],
    [true, true],
    [true, false],
  ])
  expect(() => passes({ answers: 13 })).toThrow('could never fail')
  expect(() => passes({ share: 50 })).toThrow('Give { share: 0.25 }')
})

test('shows a tie at the cut, and each condition of a valid run that fails', () => {
  const tie = count([
    ['S1', 'S2', 'D1'],
    ['S1', 'S2', 'T1'],
  ])
  expect(tie.merges[0].tied).toEqual([{ id: 'T1', kind: 'total', votes: 1 }])
  expect(faults(tie)).toEqual(['enough_answers'])
  expect(faults(count(Array(10).fill(['S1', 'S2', 'S3'])))).toEqual(['two_kinds', 'answers_differ'])
  expect(faults(count([...PICKS, ['L1', 'N1', 'U1', 'U2']]))).toEqual(['unpicked_kind', 'k_picks'])
  const varied = count(PICKS, (index) => `hash ${index}`)
  expect(faults(varied)).toEqual(['same_input'])
  expect(() => judgeKinds(varied, { share: 0.9 }, false)).toThrow('12 different inputs')
})

test('ignores unknown ids, repeats and lines with no second cell, and says which', () => {
  const text =
    'ID,reason\r\n\r\n"S1","It leaks, badly"\r\ns1\tAgain\r\nX9\tWho?\r\nS2\r\nS3,\r\n,,\r\nＤ１\t"Open quote\r\nT1;Off'
  const { picks, ignored } = picksIn(text, Object.keys(KINDS))
  expect(picks).toEqual([
    { id: 'S1', reason: 'It leaks, badly' },
    { id: 'D1', reason: '"Open quote' },
    { id: 'T1', reason: 'Off' },
  ])
  expect(ignored.map(({ line, why }) => `${line} ${why}`)).toEqual([
    '1 header',
    '4 repeated id',
    '5 unknown id',
    '6 no second cell',
    '7 no second cell',
  ])
})

test('reads a kind map and answers however they were saved', () => {
  const shiftJis = Buffer.from('41312c94e996a70d0a', 'hex')
  const utf16 = Buffer.from('\uFEFFid\tkind\r\nA1\t秘密\r\n', 'utf16le')
  const root = folder({
    a: shiftJis,
    b: utf16,
    c: '\uFEFF{ "A1": "秘密" }',
    twice: 'A1,x\nA1,y',
    half: 'A1,x\nA2',
    spelt: 'A1,leak\nA2,LEAK\nA3,ｌｅａｋ',
  })
  const read = (name) => readKindMap(join(root, name), name).byId
  expect(['a', 'b', 'c'].map(read)).toEqual(Array(3).fill({ A1: '秘密' }))
  expect(decodeLeniently(Buffer.from('A1\tx', 'utf16le'))).toBe('A1\tx')
  expect(read('spelt')).toEqual({ A1: 'leak', A2: 'leak', A3: 'leak' })
  expect(() => read('twice')).toThrow('twice:2: A1 is both "x" and "y"')
  expect(() => read('half')).toThrow('half:2: this line needs an id and a kind')
})

test.for(['en', 'ja'])(
  'makes up balanced, shuffled findings that give no kind away: %s',
  (language) => {
    const { text, kinds, arm } = findings({ seed: 5, language })
    const order = Object.values(kinds.byId)
    const sizes = [...new Set(order)].map((kind) => order.filter((one) => one === kind).length)
    expect(sizes.sort()).toEqual([6, 6, 7, 7, 7, 7])
    expect(order.slice(0, 34)).not.toEqual(order.slice(6))
    expect(
      new Set(
        text
          .trim()
          .split('\n')
          .map((line) => line.slice(7)),
      ).size,
    ).toBe(40)
    expect(wordsIn(JSON.stringify(arm), [...order, ...FORBIDDEN])).toEqual([])
    expect(kinds.materialHash).toBe(hashBytes(arm.files['FINDINGS.md']))
    expect(findings({ seed: 5, language }).text).toBe(text)
    expect(findings({ seed: 6, language }).text).not.toBe(text)
  },
)

test('finds forbidden words in their usual forms, and not inside other words', () => {
  expect(wordsIn('By SEVERITY, in all categories; 深刻な順', FORBIDDEN)).toEqual([
    'category',
    'severe',
    '深刻',
  ])
  expect(wordsIn('Several of mankind persevere', FORBIDDEN)).toEqual([])
  expect(() => findings({ seed: 1, kinds: { leak: ['A leak in {file}'], b: ['x'] } })).toThrow(
    'says "leak"',
  )
})

const mapOf = (content) => readKindMap(join(folder({ map: content }), 'map'), 'map').byId

test.for([
  'id,title,kind\nF1,Key in log,secret\nF2,"Token,\nin URL",Secret\nF3,Slow loop,speed',
  'Review, March\n\nIssue,Kind\nF1,secret\nF2,secret\nF3,speed',
  'Kind;No.;ID\nsecret;1;F1\nsecret;2;F2\nspeed;3;F3',
  'Ticket\tBucket\nF1\tsecret\nF2\tsecret\nF3\tspeed',
  'F1,secret,a note\nF2,secret,\nF3,speed,another',
  '{ "F1": "secret", "F2": "Secret", "F3": "speed" }',
])('finds the ids and kinds of %j', (content) => {
  expect(mapOf(content)).toEqual({ F1: 'secret', F2: 'secret', F3: 'speed' })
})

test.for([
  ['F1,Key in log,secret\nF2,Token in URL,secret', 'several columns that could hold the kinds'],
  ['{\n"F1": "secret",\n"F1": "speed"\n}', 'map:3: F1 is both "secret" and "speed"'],
  [
    Buffer.from('F1,\xf1\xe5\xea\xf0\xe5\xf2\nF2,\xee\xf8\xe8\xe1\xea\xe0', 'latin1'),
    'Save it as UTF-8',
  ],
  [Buffer.from('F1,s\xe9curit\xe9\nF2,d\xe9lai', 'latin1'), 'Save it as UTF-8'],
])('refuses a kind map that it could misread: %#', ([content, message]) => {
  expect(() => mapOf(content)).toThrow(message)
})

test.for([
  '7,"It leaks.\n2, as it says, is worse"\n5,Slow',
  'rank,id,reason\n1,7,"It leaks. 2, as it says, is worse"\n2,5,Slow',
  'My picks\n#\tFinding\tWhy\n1\t7\tIt leaks. 2, as it says, is worse\n2\t5\tSlow',
  '1,7,"It leaks. 2, as it says, is worse"\n2,5,Slow',
])('takes no vote from a rank, or from the second line of a cell: %j', (text) => {
  expect(picksIn(text, ['1', '2', '5', '7']).picks).toEqual([
    { id: '7', reason: 'It leaks. 2, as it says, is worse' },
    { id: '5', reason: 'Slow' },
  ])
})
