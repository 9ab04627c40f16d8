import type { GateDemand, RehearsedGate } from '../../analysis/gate/foresee.ts'
import { messageOf } from '../../base/errors.ts'
import type { Contrast } from '../../data/comparison.ts'
import { contrastsOf, entriesOf } from './contrast.ts'
import { toPlainData } from './declare.ts'
import type { ArmEntry, GateEntry } from './entries.ts'
import { GateCall, NO_ASSERTION, NO_MATCHER } from './gate-call.ts'
import { metricsOf, resolveOn } from './metrics.ts'

// Calls a gate before its trials, to learn what it will ask and to find its mistakes for free.

const OURS = /^to(HaveRate|HaveMean|Beat|BeNoWorseThan|MatchBaseline|KeepKinds)$/
const HARMLESS_CALL =
  /^(expect|soft|to[A-Z]\w*|ran|edited|used(Skill|Tool)|where|value|forEach|map|flatMap|filter|slice|at|entries|keys|values|for|of|if|async|function|return)$/
const MISTYPED = /^Invalid Chai property|is not defined$/

/** Thrown to end a gate's function where it would need results. */
class Enough extends Error {}

/** Whether running all of the function can change nothing, as far as its source shows. */
function onlyAsserts(source: string): boolean {
  // Vite writes a call of an import as (0, imports.expect)(arm).
  const code = source.replace(/(["'])(?:\\.|(?!\1).)*\1/g, '""')
  const calls = [...code.matchAll(/([\w$]+)\)?\s*\(/g)].map(([, name = '']) => name)
  const assigns = /\+\+|--|[^=!<>]=(?![=>])/.test(code.replace(/\b(const|let)\s[^=;]*=/g, ''))
  return !assigns && calls.every((name) => HARMLESS_CALL.test(name))
}

export class Rehearsal extends GateCall {
  readonly demands: GateDemand[] = []
  /** The arms that it was seen to need. */
  readonly arms = new Set<ArmEntry>()
  /** It was not followed to its end, so it may need more. */
  cutShort = false
  fault: string | undefined
  /** Resolves once an async gate has got as far as it can. */
  readonly done: Promise<void>

  constructor(gate: GateEntry) {
    super(gate)
    this.done = this.#run()
  }

  get data(): RehearsedGate {
    const { test, experiment, name, advisory, stopEarly } = this.gate
    return {
      file: test.file.name,
      experiment: experiment.name,
      name,
      // Its stopping rule decides which trials run, so that one must be sound.
      advisory: advisory && !stopEarly,
      fault: this.fault,
      demands: this.demands,
      metrics: metricsOf(experiment),
    }
  }

  /** Vitest's own matchers would judge a world in which no trial has run. */
  override onMatcher(name: string): boolean {
    super.onMatcher(name)
    return OURS.test(name)
  }

  refuse(reason: string): never {
    this.fault ??= reason
    throw new Enough()
  }

  read(arm: ArmEntry, what: string): never {
    this.#requirePlainGate(what)
    this.arms.add(arm)
    this.#stop()
  }

  /** Takes one of our matchers, whose `other` side may be absent. */
  ask(
    demand: Omit<GateDemand, 'arms' | 'contrasts'>,
    received: unknown,
    ...other: unknown[]
  ): void {
    const { matcher, on, options, negated } = demand
    const { stopEarly, experiment, assertions } = this.gate
    if (matcher !== 'toHaveRate') this.#requirePlainGate(matcher)
    let [arms, contrasts]: [ArmEntry[], Contrast[]] = [[], []]
    try {
      arms = [received, ...other].flatMap((side) => entriesOf(matcher, side))
      contrasts = other
        .flatMap((side) => contrastsOf(matcher, received, side))
        .map(({ arms, pairs }) => ({ arms, pairs }))
    } catch (error) {
      // A gate may make its list of arms from what an earlier gate found.
      if (Array.isArray(received) && received.length === 0 && !stopEarly) this.#stop()
      this.refuse(messageOf(error))
    }
    if (stopEarly && arms.some((arm) => arm.experiment !== experiment)) {
      this.refuse('gate.stopEarly can end only arms of its own experiment. Move it there.')
    }
    for (const arm of arms) this.arms.add(arm)
    const names = arms.map((arm) => ({ experiment: arm.experiment.name, name: arm.name }))
    const plain = { on: toPlainData(resolveOn(on, experiment)), options: toPlainData(options) }
    this.demands.push({ matcher, negated, ...plain, arms: names, contrasts })
    // What follows an assertion is meant for when that has held.
    if (!stopEarly && !onlyAsserts(String(assertions))) this.#stop()
  }

  #requirePlainGate(what: string): void {
    if (!this.gate.stopEarly) return
    this.refuse(`gate.stopEarly takes only toHaveRate, not ${what}. Move that to a plain gate().`)
  }

  #stop(): never {
    this.cutShort = true
    throw new Enough()
  }

  async #run(): Promise<void> {
    const { stopEarly, assertions } = this.gate
    const source = String(assertions)
    try {
      // A function that catches, or leaves work for later, would go on past the point where it is ended.
      if (!stopEarly && /\b(catch|finally|then|set(Timeout|Immediate))\b|.\basync\b/s.test(source))
        this.#stop()
      const result = this.start()
      if (result instanceof Promise) await result
      if (this.open.size > 0) this.fault ??= NO_MATCHER
      if (this.matchers === 0 && onlyAsserts(source) && !/\b(if|for)\b|\?/.test(source)) {
        this.fault ??= NO_ASSERTION
      }
    } catch (error) {
      if (error instanceof Enough) return
      this.cutShort = true
      if (stopEarly || MISTYPED.test(messageOf(error))) this.fault ??= messageOf(error)
    }
  }
}

const rehearsals = new WeakMap<GateEntry, Rehearsal>()

/** Each gate is rehearsed once. */
export function rehearsalOf(gate: GateEntry): Rehearsal {
  const rehearsal = rehearsals.get(gate) ?? new Rehearsal(gate)
  rehearsals.set(gate, rehearsal)
  return rehearsal
}
