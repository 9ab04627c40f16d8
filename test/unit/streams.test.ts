import { Readable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { pack } from 'tar-stream'
import { expect, test } from 'vitest'
import { unpackTree } from '../../src/base/files/tar.ts'
import { Redactor } from '../../src/base/redact.ts'
import { Marks } from '../../src/parts/sandbox/marks.ts'

/** Every way to cut a text into three chunks. */
function* cuts(text) {
  const bytes = Buffer.from(text)
  for (let a = 0; a <= bytes.length; a++) {
    for (let b = a; b <= bytes.length; b++)
      yield [bytes.subarray(0, a), bytes.subarray(a, b), bytes.subarray(b)]
  }
}

test('redacts a secret wherever a stream is cut', async () => {
  const redactor = new Redactor(['sésame-1'])
  for (const chunks of cuts('a sésame-1 sésam')) {
    expect(String(await buffer(redactor.stream(Readable.from(chunks))))).toBe('a [redacted] sésam')
  }
})

test('finds a mark wherever a stream is cut, and loses no other byte', () => {
  for (const chunks of cuts('a\x01b\x01mark12\nc\x01mark\n\x01ma')) {
    const seen = []
    const marks = new Marks(
      '\x01mark',
      (bytes) => seen.push(bytes),
      (value) => seen.push(`<${value}>`),
    )
    for (const chunk of chunks) marks.add(chunk)
    marks.flush()
    expect(seen.join('')).toBe('a\x01b<12>c<>\x01ma')
  }
})

test('takes from an archive no path that leads outside, or through a link', async () => {
  const archive = pack()
  for (const name of ['../up', '/absolute', 'a/../../up', 'good']) archive.entry({ name }, 'x')
  archive.entry({ name: 'link', type: 'symlink', linkname: '/etc' })
  archive.entry({ name: 'link/below' }, 'x')
  archive.entry({ name: 'twin', type: 'link', linkname: '/etc/passwd' })
  archive.finalize()
  expect([...(await unpackTree(archive)).keys()]).toEqual(['good', 'link/below'])
})
