import { AsyncLocalStorage } from 'node:async_hooks'
import type { ArmEntry, GateEntry } from './entries.ts'
import type { Expectations } from './expectations.ts'
import { followExpectations } from './expectations.ts'

export const NO_MATCHER =
  'This gate has an expect() with no matcher after it, which checks nothing. Add one, such as .toHaveRate().'
export const NO_ASSERTION = 'This gate could never fail: it asserts nothing.'

const calls = new AsyncLocalStorage<GateCall>()
let latest: GateCall | undefined

/** One call of a gate's function, before its trials or after them. */
export abstract class GateCall implements Expectations {
  readonly gate: GateEntry
  readonly open = new Set<object>()
  matchers = 0

  constructor(gate: GateEntry) {
    this.gate = gate
  }

  /** A callback may have lost the context of its gate. */
  static get current(): GateCall | undefined {
    return calls.getStore() ?? latest
  }

  static get required(): GateCall {
    if (GateCall.current) return GateCall.current
    throw new Error("An arm's results can be read only inside gate(name, () => { ... }).")
  }

  onMatcher(_name: string): boolean {
    this.matchers++
    return true
  }

  /** Gives the arm's results to something else than a matcher. `what` names that. */
  abstract read(arm: ArmEntry, what: string): void

  /** Fails the gate in a way that no try/catch gets past. */
  abstract refuse(reason: string): never

  protected start(): unknown {
    followExpectations(() => GateCall.current)
    return calls.run(this, () => this.gate.assertions())
  }

  protected get isInside(): boolean {
    return calls.getStore() === this
  }

  protected async asLatest<T>(work: () => Promise<T>): Promise<T> {
    latest = this
    try {
      return await work()
    } finally {
      latest = undefined
    }
  }
}
