import { expect } from 'vitest'
import { judgeBaseline } from '../../analysis/gate/baseline.ts'
import { judgeMean, judgeRate } from '../../analysis/gate/bounds.ts'
import type { MeanBounds, RateBounds } from '../../analysis/gate/demand.ts'
import { judgeKinds, type KindBounds } from '../../analysis/gate/kinds.ts'
import { type MatcherName, misuseOf } from '../../analysis/gate/misuse.ts'
import type { Verdict, Witness } from '../../analysis/gate/verdict.ts'
import { judgeVersus, type VersusOptions } from '../../analysis/gate/versus.ts'
import { faultOfQuantity } from '../../analysis/summary/quantity.ts'
import { messageOf } from '../../base/errors.ts'
import type { Quantity } from '../../data/comparison.ts'
import type { MeasureName, Metric, On, RateName, ScoreName } from '../../data/metrics.ts'
import { MEASURES, RATES } from '../../data/metrics.ts'
import { ALPHA } from '../../stats/arguments.ts'
import type { Arm } from './arm.ts'
import { contrastsOf, entriesOf } from './contrast.ts'
import type { ArmEntry } from './entries.ts'
import type { Evidence } from './evidence.ts'
import { DeclaredExperiment } from './experiment.ts'
import { GateCall } from './gate-call.ts'
import { allMetricsOf, resolveOn } from './metrics.ts'
import { Rehearsal } from './rehearsal.ts'
import { resultOf } from './tally.ts'

type Rate = RateName | Metric<'rate'>
type Measure = MeasureName | Metric<'measure'>
type Other = Arm | readonly Arm[]

declare global {
  // Vitest 4 and 5 give `Matchers` different type parameters, but both build on this.
  namespace Chai {
    /** Ours work only in a gate. On several arms, each must hold, under `.not` too. */
    interface Assertion {
      /** Holds an arm's rate within bounds. */
      toHaveRate(rate: Rate | ScoreName, bounds: RateBounds): void
      /** Holds the mean of an arm's measure within bounds. */
      toHaveMean(measure: Measure | ScoreName, bounds: MeanBounds): void
      /** Significantly better: more of a rate, and less of a measure or of a false claim. */
      toBeat(other: Other, on: On | ScoreName, options?: VersusOptions): void
      /** The 95% interval rules out a loss of `margin`: 0.1 is 10 points of a rate. */
      toBeNoWorseThan(
        other: Other,
        on: On | ScoreName,
        options: VersusOptions & { margin: number },
      ): void
      /** Not significantly worse than the committed baseline. A margin demands proof instead. */
      toMatchBaseline(on: On | ScoreName, options?: { margin?: number }): void
      /** On a `tally()`: no merge drops a kind that enough answers picked. */
      toKeepKinds(bounds: KindBounds): void
    }
  }
}

/** Checks the arguments, and turns `judge`'s verdicts into what Vitest expects of a matcher. */
function match<Demand extends Quantity>(
  matcher: MatcherName,
  { isNot }: { isNot?: boolean },
  sides: [received: unknown, other?: unknown],
  given: Demand['on'],
  options: Omit<Demand, 'on'>,
  judge: (demand: Demand & { negated: boolean }, read: Reader, evidence: Evidence) => Verdict[],
) {
  const negated = Boolean(isNot)
  const call = GateCall.required
  if (call instanceof Rehearsal) {
    call.ask({ matcher, on: given, options, negated }, ...sides)
    return { pass: !negated, message: () => '' }
  }
  const evidence: Evidence = call as Evidence
  const { experiment } = evidence.gate
  const on = resolveOn(given, experiment)
  const demand = { ...options, on, negated } as Demand & { negated: boolean }
  function read(arm: ArmEntry): Witness {
    const witness = evidence.witness(arm)
    const fault = faultOfQuantity(demand, [witness.summary.settings.limits.timeMs])
    return fault ? evidence.refuse(`${matcher}: ${fault}`) : witness
  }

  const misuse = misuseOf(matcher, on, options, allMetricsOf(experiment))
  if (typeof on === 'string' && ![...RATES, ...MEASURES].some((name) => name === on)) {
    // The name may be that of a scorer's value which this run never loaded, its arm being left out.
    const { unloadedArm } = DeclaredExperiment.of(evidence.gate)
    if (unloadedArm) evidence.witness(unloadedArm)
  }
  if (misuse) evidence.refuse(`${matcher}: ${misuse}`)
  return conclude(evidence, negated, () => judge(demand, read, evidence))
}

function conclude(evidence: Evidence, negated: boolean, judge: () => Verdict[]) {
  let verdicts: Verdict[]
  try {
    verdicts = judge()
  } catch (error) {
    if (evidence.filtered) throw error
    evidence.refuse(messageOf(error))
  }
  evidence.verdicts.push(...verdicts)
  for (const warning of verdicts.flatMap(({ warnings }) => warnings)) evidence.warnings.add(warning)
  const failed = verdicts.filter(({ passes }) => !passes)
  return {
    // Negation is already in the verdicts, and Vitest is about to apply it again.
    pass: (failed.length === 0) !== negated,
    message: () => failed.map(({ message }) => message).join('\n'),
  }
}

type Reader = (arm: ArmEntry) => Witness

function versus(matcher: 'toBeat' | 'toBeNoWorseThan') {
  return function (this: { isNot?: boolean }, arms: unknown, other: unknown, on: On, options = {}) {
    return match<Quantity>(matcher, this, [arms, other], on, options, (demand, read) =>
      contrastsOf(matcher, arms, other).map((contrast) => {
        const witnesses = contrast.entries.map(([a, b]) => [read(a), read(b)] as const)
        const { results = [] } = DeclaredExperiment.of(contrast.entries[0]?.[0] as ArmEntry)
        return judgeVersus(contrast, witnesses, demand, results)
      }),
    )
  }
}

expect.extend({
  toHaveRate(received: unknown, on: Rate, bounds: RateBounds = {}) {
    return match<{ on: Rate }>('toHaveRate', this, [received], on, bounds, (demand, read) =>
      entriesOf('toHaveRate', received).flatMap((arm) => judgeRate(read(arm), demand)),
    )
  },
  toHaveMean(received: unknown, on: Measure, bounds: MeanBounds = {}) {
    return match<{ on: Measure }>('toHaveMean', this, [received], on, bounds, (demand, read) =>
      entriesOf('toHaveMean', received).flatMap((arm) => judgeMean(read(arm), demand)),
    )
  },
  toKeepKinds(received: unknown, bounds: KindBounds) {
    const negated = Boolean(this.isNot)
    // This ends a rehearsal.
    const result = resultOf(received)
    return conclude(GateCall.required as Evidence, negated, () =>
      judgeKinds(result, Object(bounds), negated),
    )
  },
  toBeat: versus('toBeat'),
  toBeNoWorseThan: versus('toBeNoWorseThan'),
  toMatchBaseline(received: unknown, on: On, options = {}) {
    return match<Quantity>(
      'toMatchBaseline',
      this,
      [received],
      on,
      options,
      (demand, read, evidence) => {
        const arms = entriesOf('toMatchBaseline', received)
        // Any one of them can fail the gate, so they share its false alarms.
        const alpha = ALPHA / arms.length
        return arms.map((arm) => {
          const whole = { ...demand, alpha, experiment: arm.experiment.name }
          return judgeBaseline(read(arm), whole, evidence.baselines)
        })
      },
    )
  },
})
