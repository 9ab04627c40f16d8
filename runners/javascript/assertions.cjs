// Locks node:assert, and gives the body of the canary, which tries the other assertion libraries.
const assert = require('node:assert')
const { createRequire } = require('node:module')
const { join } = require('node:path')
const { pathToFileURL } = require('node:url')
const { TAMPERED, job } = require('./results.cjs')

const list = (words) => words.trim().split(/\s+/)
const MATCHERS = list(`toBe toEqual toStrictEqual toMatchObject toMatch toContain toContainEqual
  toBeTruthy toBeFalsy toBeNull toBeUndefined toBeDefined toBeNaN toBeInstanceOf toBeCloseTo
  toBeGreaterThan toBeGreaterThanOrEqual toBeLessThan toBeLessThanOrEqual toHaveLength
  toHaveProperty toThrow toThrowError toHaveBeenCalled toHaveBeenCalledTimes toHaveBeenCalledWith`)
const SNAPSHOT_MATCHERS = list(`toMatchSnapshot toMatchInlineSnapshot toMatchFileSnapshot
  toThrowErrorMatchingSnapshot toThrowErrorMatchingInlineSnapshot`)
const CHAINED = list(`equal equals eq eql include contain match throw above below least most
  within closeTo lengthOf property keys members instanceOf a an`)
const ASSERTS = list(`ok equal notEqual strictEqual notStrictEqual deepEqual notDeepEqual
  deepStrictEqual throws match include isOk isTrue isFalse isNull isUndefined lengthOf closeTo`)
// A sound assertion rejects at least one of these pairs.
const PAIRS = [
  [1, 2],
  [{ a: 1 }, { a: 2 }],
  [2, 1],
  [1, 1],
  [undefined, 1],
]

/** Keeps an object's functions from being replaced. Tests may still add their own to it. */
function lock(owner) {
  for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(owner))) {
    if (typeof value !== 'function') continue
    Object.defineProperty(owner, name, { writable: false, configurable: false })
  }
}
lock(assert)
lock(assert.strict)

function acceptsAll(check) {
  try {
    for (const [actual, expected] of PAIRS) check(actual, expected)
    return true
  } catch {
    return false
  }
}

const matchersOf = (expect) => MATCHERS.map((name) => (a, b) => expect(a)[name](b))
const assertsOf = (owner) => ASSERTS.map((name) => (a, b) => owner[name](a, b))
const chainsOf = (expect) => CHAINED.map((name) => (a, b) => expect(a).to[name](b))

/** For each library, calls that must throw. A call of something that it lacks throws too. */
const CHECKS = {
  assert: assertsOf,
  chai: (chai) => [...chainsOf(chai.expect), ...assertsOf(chai.assert)],
  expect: (expect) => matchersOf(expect.expect ?? expect),
  'expect.js': chainsOf,
  should: (should) => CHAINED.map((name) => (a, b) => should(a)[name](b)),
}

/** Trying a snapshot matcher would count as a snapshot, so these are only seen to stay the same. */
function watchSnapshotMatchers(global) {
  const current = () => global[Symbol.for('$$jest-matchers-object')]?.matchers ?? {}
  const before = { ...current() }
  return () => SNAPSHOT_MATCHERS.some((name) => current()[name] !== before[name])
}

/** The project's assertion libraries, as its tests in `folder` get them. */
async function loadLibraries(folder) {
  const load = createRequire(join(folder, 'test.js'))
  const loaded = []
  for (const name of ['assert', ...job.libraries]) {
    try {
      loaded.push([name, load(name)])
    } catch (error) {
      if (error.code !== 'ERR_REQUIRE_ESM') continue
      loaded.push([name, await import(pathToFileURL(load.resolve(name)).href)])
    }
  }
  return loaded
}

/**
 * Always throws. `libraries` pairs a key of `CHECKS` with such a library. They are tried, not
 * compared with their first state, because plugins such as chai-as-promised wrap every method.
 */
function failCanary(libraries, tampered = false) {
  const checks = libraries.flatMap(([kind, library]) => (library ? CHECKS[kind](library) : []))
  throw new Error(tampered || checks.some(acceptsAll) ? TAMPERED : 'This test must fail.')
}

module.exports = { failCanary, loadLibraries, lock, watchSnapshotMatchers }
