import assert from 'node:assert/strict'
import { test } from 'node:test'
import { formatDuration, parseDuration } from '../duration.mjs'

function assertInvalid(...texts) {
  for (const text of texts) {
    assert.throws(
      () => parseDuration(text),
      { name: 'SyntaxError', message: `invalid duration: ${text}` },
      `expected a SyntaxError that repeats ${JSON.stringify(text)}`,
    )
  }
}

test('parses each unit and tells ms from m', () => {
  assert.equal(parseDuration('2d'), 172_800_000)
  assert.equal(parseDuration('2h'), 7_200_000)
  assert.equal(parseDuration('2m'), 120_000)
  assert.equal(parseDuration('2s'), 2000)
  assert.equal(parseDuration('2ms'), 2)
})

test('adds up parts of any size, with units left out', () => {
  assert.equal(parseDuration('1h30m'), 5_400_000)
  assert.equal(parseDuration('1d2h3m4s5ms'), 93_784_005)
  assert.equal(parseDuration('90m1500ms'), 5_401_500)
})

test('parses decimals and rounds the total to the nearest millisecond', () => {
  assert.equal(parseDuration('1.5h'), 5_400_000)
  assert.equal(parseDuration('1.005s'), 1005)
  assert.equal(parseDuration('1.4ms'), 1)
  assert.equal(parseDuration('0.0004s0.4ms'), 1)
})

test('allows whitespace only between parts and around the text', () => {
  assert.equal(parseDuration(' \t1h  30m\n'), 5_400_000)
  assert.equal(parseDuration(' -1s '), -1000)
  assertInvalid('1 h', '1 0m', '- 1h', '1m s')
})

test('applies a leading minus to the whole duration', () => {
  assert.equal(parseDuration('-1h30m'), -5_400_000)
})

test('never parses to negative zero', () => {
  for (const text of ['0s', '-0s', '-0.2ms']) assert.equal(parseDuration(text), 0)
})

test('refuses units that repeat or come out of order', () => {
  assertInvalid('1h1h', '30m1h', '5ms1s', '0s0s')
})

test('refuses text with no parts', () => {
  assertInvalid('', '  ', '-')
})

test('refuses malformed numbers, unknown units and stray characters', () => {
  assertInvalid('90', '0', 'h', '1h30', '.5h', '1.h', '1e3s', '1w', '1H')
  assertInvalid('+1h', '--1h', '1h-30m', 'about 1h', ' 1h! ', '1h,30m')
})

test('refuses to parse a duration beyond the safe integers', () => {
  for (const text of ['9007199254740992ms', '-200000000d']) {
    assert.throws(() => parseDuration(text), RangeError)
  }
})

test('refuses arguments of the wrong type', () => {
  for (const value of [90, null, undefined, ['1h']]) {
    assert.throws(() => parseDuration(value), TypeError)
  }
  for (const value of ['1000', null, undefined, 1000n]) {
    assert.throws(() => formatDuration(value), TypeError)
  }
})

test('formats with the largest units and leaves out zero parts', () => {
  assert.equal(formatDuration(93_784_005), '1d2h3m4s5ms')
  assert.equal(formatDuration(3_600_001), '1h1ms')
  assert.equal(formatDuration(60_000), '1m')
  assert.equal(formatDuration(1500), '1s500ms')
  assert.equal(formatDuration(400 * 86_400_000), '400d')
})

test('formats a negative duration with a single minus', () => {
  assert.equal(formatDuration(-5_400_000), '-1h30m')
})

test('formats zero and negative zero as 0s', () => {
  assert.equal(formatDuration(0), '0s')
  assert.equal(formatDuration(-0), '0s')
})

test('refuses to format a number that is not a safe integer', () => {
  for (const ms of [1.5, Number.NaN, Number.POSITIVE_INFINITY, 2 ** 53]) {
    assert.throws(() => formatDuration(ms), RangeError)
  }
})

test('parses what it formats, up to the largest safe integer', () => {
  for (const ms of [1, 999, 86_399_999, -61_001, Number.MAX_SAFE_INTEGER]) {
    assert.equal(parseDuration(formatDuration(ms)), ms)
  }
})
