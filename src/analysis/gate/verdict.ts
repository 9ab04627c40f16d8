import { plural } from '../../base/units.ts'
import type { Quantity } from '../../data/comparison.ts'
import type { On } from '../../data/metrics.ts'
import { CHECK_RATES, isCheckRate } from '../../data/metrics.ts'
import type { TrialFigures } from '../../data/record.ts'
import type { Moments } from '../../stats/means.ts'
import type { ArmSummary } from '../summary/arm.ts'
import type { TrialsByTask } from '../summary/contrast.ts'
import { goodSign, isClaimRate, isRate, keyOf, trialsFor, valuesOf } from '../summary/quantity.ts'

/** How far to look for the n that a significance test needs. */
export const LARGEST_TESTED_N = 2000

/** An arm that has all of its trials. */
export interface Witness {
  summary: ArmSummary
  trials: TrialsByTask
}

/** What one assertion came to, with `.not` taken into account. */
export interface Verdict {
  passes: boolean
  message: string
  warnings: string[]
}

/** Fails a gate whether or not it is negated. */
export class Undecidable extends Error {}

export function labelOf({ name, scripted }: ArmSummary): string {
  return `"${name}"${scripted ? ' (scripted model)' : ''}`
}

/** The values of an arm's trials, or of some of them. Most quantities must be known for each. */
export function evidenceOn(arm: ArmSummary, trials: TrialFigures[], quantity: Quantity): number[] {
  const { on } = quantity
  const values = valuesOf(trials, quantity)
  const all = trialsFor(trials, quantity).length
  // A user's own null leaves a trial out on purpose. Ours means that evidence is missing.
  const mayLack = isRate(on) && (typeof on === 'string' || !(on.behaviour || on.judged))
  if (values.length > 0 && (values.length === all || mayLack)) return values
  const lack =
    values.length > 0
      ? `has no ${keyOf(on)} for ${all - values.length} of its ${all} trials, so a ${isRate(on) ? 'rate' : 'mean'} would mislead.`
      : `has no data on ${keyOf(on)}. ${whyNoData(arm, quantity, all)}`
  throw new Undecidable(`Arm "${arm.name}" ${lack}`)
}

function whyNoData(arm: ArmSummary, { on }: Quantity, trials: number): string {
  if (trials === 0) return 'No trial completed.'
  if (typeof on !== 'string') {
    if (on.behaviour) return 'Its agent does not tell what it did, or its work was not kept.'
    if (on.judged) return `The arm lacks ${on.scorer} among its scorers, or that gave no verdict.`
    return on.scorer
      ? `The arm lacks ${on.scorer} among its scorers, or that gave null for every trial.`
      : 'Its function gave null for every trial.'
  }
  if (isCheckRate(on)) return CHECK_RATES[on].advice
  if (on === 'costUsd') return 'Its agent reports no cost, or its model has no price.'
  if (!isRate(on) && on !== 'gradeMs') return 'Its agent does not report it.'
  if (isClaimRate(on) && arm.tasks.every(({ gradedBy }) => gradedBy)) {
    return 'No trial made a clear claim. Ask for one with claim: true.'
  }
  return NO_TESTS
}

export const NO_TESTS = 'Its task has no hidden tests: add some, or gate on "completed".'

/** An arm at one end of a rate, on `n` trials. */
export function extreme(on: On, good: boolean, n: number): Moments {
  return { n, mean: Number(good === goodSign(on) > 0), sd: 0 }
}

export const lostIn = (trials: TrialFigures[]) => trials.flatMap((t) => t.discarded).length

/** A rate's values, with each discarded attempt counted as a good or a bad trial. */
export function withDiscarded(trials: TrialFigures[], rate: Quantity, good: boolean): number[] {
  const { mean } = extreme(rate.on, good, 1)
  return [...valuesOf(trials, rate), ...Array<number>(lostIn(trials)).fill(mean)]
}

export const witnessTrials = ({ trials }: Witness) => [...trials.values()].flat()

export function fragility(arm: ArmSummary, lost: number): string {
  return `It would fail if the ${plural(lost, 'discarded attempt')} of arm "${arm.name}" counted against it.`
}

export function lowerBounds({ name, spend }: ArmSummary, { on }: Quantity): string[] {
  if (spend.incomplete === 0 || !/^(inputTokens|outputTokens|costUsd)$/.test(keyOf(on))) return []
  return [`${keyOf(on)} of arm "${name}" is a lower bound in ${plural(spend.incomplete, 'trial')}.`]
}

export function requireFixedN({ name, stopEarly }: ArmSummary, what: string): void {
  if (!stopEarly) return
  throw new Undecidable(
    `Arm "${name}" stops on its results, which voids ${what}. Use an arm with a fixed n.`,
  )
}

/**
 * Refuses a gate whose result was certain before any trial ran. `results` gives what it says of
 * the telling outcomes at a given n, and `demand` what it asks for.
 */
export function requireSuspense(
  n: number,
  results: (n: number) => boolean[],
  demand: string,
  largestN: number,
): void {
  const open = (size: number) => new Set(results(size)).size > 1
  if (open(n)) return
  let needed = n + 1
  while (needed <= largestN && !open(needed)) needed++
  const [certain] = results(n)
  const [never, result] = certain ? ['fail', 'any'] : ['pass', 'no']
  const fix = needed <= largestN ? `It needs n = ${needed}.` : 'No n helps, so change the gate.'
  throw new Undecidable(
    `This gate could never ${never}: at n = ${n}, ${result} result ${demand}. ${fix}`,
  )
}
