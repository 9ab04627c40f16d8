import { expect, test } from 'vitest'
import reference from '../../fixtures/wilson.json' with { type: 'json' }
import { wilson } from '../../src/stats/index.ts'
import { range } from '../../src/summary/wording.ts'

test.for(reference.cases)('matches the reference interval for $args', ({ args, value }) => {
  expect(wilson(...args)).toEqual(value.map((bound) => expect.closeTo(bound, 9)))
})

test.for([
  [0, 0],
  [3, 2],
  [-1, 2],
  [0.5, 2],
])('refuses %d of %d instead of giving NaN', ([k, n]) => {
  expect(() => wilson(k, n)).toThrow(RangeError)
})

test('rounds no bound to 0% or 100% that is not', () => {
  expect(range(wilson(99, 100))).toBe('95–99.8%')
  expect(range(wilson(1, 100))).toBe('0.2–5%')
  expect(range(wilson(100, 100))).toBe('96–100%')
})
