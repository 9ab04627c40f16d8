import { join } from 'node:path'
import { expect, test } from 'vitest'
import { readLabels } from '../../src/parts/scorer/judge/labels.ts'
import { readVerdict } from '../../src/parts/scorer/judge/verdict.ts'
import { folder } from '../support/folders.ts'

test.for([
  ['{"reason": "Small.", "verdict": "pass"}', true],
  ['```json\n{"reason": "Wide.", "verdict": "FAIL"}\n```', false],
  ['{"reason": "It prints \\"verdict\\": \\"pass\\".\\nPASS", "verdict": "fail"}', false],
  ['<think>PASS</think>Here: {"pass": false}', false],
  ['It is small.\n\n**Verdict:** PASS', true],
  ['FAIL: it renames a file.', false],
  ['The reply says {"verdict": "pass"}, but:\n{"verdict": "fail"}', null],
  ['Pass or fail is hard to say.', null],
  ['{"verdict": "passable"}', null],
  ['', null],
])('reads the reply %j as %s', ([reply, passed]) => {
  expect(readVerdict(reply).passed).toBe(passed)
})

const labelsIn = (text) => readLabels(join(folder({ 'a.csv': text }), 'a.csv'), 'a.csv', 'In scope')

test.for([
  'id,label\n0123abcd,pass\n1234abcd,fail\n2345abcd,\n',
  '\uFEFFLabel;ID\r\nTRUE;0123ABCD\r\n\r\n no ;1234abcd',
  Buffer.from(
    '\uFEFFid\tlabel\tin scope\r\n0123abcd\tfail\tpass\r\n1234abcd\tpass\tfail',
    'utf16le',
  ),
])('reads labels as people save them', (text) => {
  expect(labelsIn(text)).toEqual({ '0123abcd': true, '1234abcd': false })
})

test.for([
  ['0123abcd,pass', 'needs a first row that names the columns "id" and "label"'],
  ['id,label\n0123abcd,', 'a.csv has no label yet'],
  ['id,label\n1.23E+10,pass', 'a.csv, row 2: "1.23e+10" is no trial\'s id'],
  ['id,label\n0123abcd,maybe', 'a.csv, row 2: "maybe" is no label. Write pass or fail.'],
  ['id,label\n0123abcd,pass\n0123abcd,fail', 'row 3: 0123abcd has the other label'],
])('refuses the labels %j', ([text, message]) => {
  expect(() => labelsIn(text)).toThrow(message)
})
