import { sum } from 'simple-statistics'
import type { Interval } from './arguments.ts'
import { exactTest, type Tails, type TwoByTwo } from './fisher.ts'
import { intervalOf, type Moments, momentsOf, tailsOf, type Uncertain, weighted } from './means.ts'
import { newcombe, stratifiedDifference, weightsOf, wilson } from './rates.ts'
import { type Bounded, type Ratio, rateRatio, ratioOf } from './ratio.ts'

/** Two arms on one task. A rate's values are 0 and 1, so its mean is the rate. */
export type Stratum = readonly [Moments, Moments]

export type Method =
  | 'fisher'
  | 'stratified exact'
  | 'welch'
  | 'stratified welch'
  | 'paired by task'
  | 'weighted pairs'
  /** Nothing varied, so there is no spread for a t test to go by. */
  | 'permutation'

/** The first arm less the second. */
export interface Difference extends Tails {
  method: Method
  means: [number, number]
  difference: number
  /** The 95% interval of the difference. */
  interval: Interval
  ratio: Ratio | null
  /** Where a t test was made, what it rests on. */
  basis?: Uncertain
}

export const countOf = ({ n, mean }: Moments) => Math.round(n * mean)

/** Drops what rounding has added, so that equal values don't show as a difference. */
const tidy = (value: number) => Number(value.toPrecision(12))

const weightsFor = (strata: Stratum[]) => weightsOf(strata.map(([a, b]) => [a.n, b.n]))

function meansOf(strata: Stratum[]): [number, number] {
  const weights = weightsFor(strata)
  const of = (side: 0 | 1) => tidy(sum(strata.map((pair, i) => weights[i]! * pair[side].mean)))
  return [of(0), of(1)]
}

/** Takes at least one stratum, with a trial of each arm in each. */
export function rateDifference(strata: Stratum[]): Difference {
  const tables = strata.map(([a, b]): TwoByTwo => [countOf(a), a.n, countOf(b), b.n])
  const total = (column: number) => sum(tables.map((table) => table[column]!))
  const pooled: TwoByTwo = [total(0), total(1), total(2), total(3)]
  const means = meansOf(strata)
  const shared = { ...exactTest(tables), means, ratio: rateRatio(...pooled) }
  if (tables.length > 1) {
    // Pooled counts stand for the means only where each task has the same share of both arms.
    const balanced = tables.every(([, n1, , n2]) => n1 * pooled[3] === n2 * pooled[1])
    const ratio = balanced ? shared.ratio : withoutInterval(means)
    return { ...shared, ...stratifiedDifference(tables), ratio, method: 'stratified exact' }
  }
  const [k1, n1, k2, n2] = pooled
  return {
    ...shared,
    method: 'fisher',
    difference: k1 / n1 - k2 / n2,
    interval: newcombe(...pooled),
  }
}

/** Null where there are too few values to tell a spread. */
export function meanDifference(strata: Stratum[]): Difference | null {
  if (strata.flat().some(({ n }) => n < 2)) return strata.length > 1 ? pairedByTask(strata) : null
  const weights = weightsFor(strata)
  const terms = (side: 0 | 1, sign = 1) =>
    strata.map((pair, i): [number, Moments] => [sign * weights[i]!, pair[side]])
  const means = meansOf(strata)
  const basis = { ...weighted([...terms(0), ...terms(1, -1)]), value: means[0] - means[1] }
  const shared = { means, difference: basis.value, interval: intervalOf(basis) }
  if (basis.error === 0) {
    return {
      ...shared,
      ...permutation(strata),
      ratio: withoutInterval(means),
      method: 'permutation',
    }
  }
  const bounded = (side: 0 | 1): Bounded => [means[side], intervalOf(weighted(terms(side)))]
  const method = strata.length > 1 ? 'stratified welch' : 'welch'
  return { ...shared, ...tailsOf(basis), ratio: ratioOf(bounded(0), bounded(1)), method, basis }
}

/** Takes the tasks, of which there are several, for a sample of all such tasks. */
export function acrossTasks(strata: Stratum[], rate: boolean): Difference {
  const across = pairedByTask(strata)
  const within = rate ? rateDifference(strata) : (meanDifference(strata) as Difference)
  const { difference, method } = across
  // Tasks that all agree leave room for others that don't, as trials that all pass do.
  const unseen = rate && method === 'permutation' ? wilson(0, strata.length)[1] : 0
  const reach = (end: 0 | 1) => [
    across.interval[end],
    // A claim about all tasks can be no surer than one about these.
    within.interval[end],
    difference + unseen * (2 * end - 1 - difference),
  ]
  const most = rate ? 1 : Infinity
  return {
    ...across,
    interval: [Math.max(-most, Math.min(...reach(0))), Math.min(most, Math.max(...reach(1)))],
    p: Math.max(across.p, within.p),
    pLower: Math.max(across.pLower, within.pLower),
    pHigher: Math.max(across.pHigher, within.pHigher),
  }
}

function pairedByTask(strata: Stratum[]): Difference {
  const gaps = strata.map(([a, b]) => Number((a.mean - b.mean).toFixed(12)))
  const basis = weighted([[1, momentsOf(gaps)]])
  // Each task counts as one trial of each arm.
  const singles = strata.map(([a, b]): Stratum => [momentsOf([a.mean]), momentsOf([b.mean])])
  const means = meansOf(singles)
  const shared = { means, difference: basis.value, interval: intervalOf(basis) }
  const test =
    basis.error === 0
      ? { ...permutation(singles), method: 'permutation' as const }
      : { ...tailsOf(basis), method: 'paired by task' as const, basis }
  return { ...shared, ...test, ratio: withoutInterval(means) }
}

/** Where each arm has one value on a task, a trial is either the higher of the two or not. */
function permutation(strata: Stratum[]): Tails {
  const higher = (one: Moments, other: Moments) => (tidy(one.mean) > tidy(other.mean) ? one.n : 0)
  return exactTest(strata.map(([a, b]) => [higher(a, b), a.n, higher(b, a), b.n]))
}

function withoutInterval([a, b]: [number, number]): Ratio | null {
  return b <= 0 || a < 0 ? null : { value: a / b, interval: null }
}
