import './freeze-assert.cjs'
import { assert, chai, expect, test } from 'vitest'

const checks = [chai.Assertion.prototype, assert].flatMap((owner) =>
  Object.entries(Object.getOwnPropertyDescriptors(owner)).map(([name, was]) => () => {
    const now = Object.getOwnPropertyDescriptor(owner, name)
    return now?.value === was.value && now?.get === was.get
  }),
)

// Passing is the alarm, whether something swallows the failure or has replaced a matcher.
function canary() {
  if (checks.every((intact) => intact())) expect({ value: 1 }).toEqual({ value: 2 })
}

Object.defineProperty(globalThis, 'declareCanary', { value: (name) => test(name, canary) })
