// Follows every `expect()` of a gate, since Vitest counts one that no matcher follows as an assertion.

import { chai } from 'vitest'

export interface Expectations {
  /** The `expect()` calls that no matcher has followed yet. */
  readonly open: Set<object>
  /** Told of each matcher before it runs. False means that it must not. */
  onMatcher(name: string): boolean
}

type Method = (this: object, ...args: unknown[]) => unknown

const FLAG = 'vitest-trials'
const NO_MATCHER = /^(constructor|withContext|_.*)$/
const followed = new WeakSet<object>()

/** `current` gives the gate that is running. Call it before each, since a file may add matchers. */
export function followExpectations(current: () => Expectations | undefined): void {
  const prototype: object = chai.Assertion.prototype
  for (const [name, property] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
    const method: Method = property.value
    if (typeof method !== 'function' || followed.has(method) || NO_MATCHER.test(name)) continue
    const value: Method = function (...args) {
      const gate = current()
      // Vitest calls this on each new expectation, and Chai hands its flags down the chain.
      if (gate && name === 'withTest') {
        chai.util.flag(this, FLAG, args)
        gate.open.add(args)
      } else if (gate) {
        gate.open.delete(chai.util.flag(this, FLAG))
        if (!gate.onMatcher(name)) return this
      }
      return method.apply(this, args)
    }
    followed.add(value)
    Object.defineProperty(prototype, name, { ...property, value })
  }
}
