import { plural, pValue } from '../../base/units.ts'
import type { ComparisonPlan, PlannedComparison, SequentialStop } from '../../data/comparison.ts'
import { counts } from '../../data/record.ts'
import { ALPHA, type Interval } from '../../stats/arguments.ts'
import type { Difference, Method, Stratum } from '../../stats/difference.ts'
import { holm } from '../../stats/holm.ts'
import type { Ratio } from '../../stats/ratio.ts'
import { differenceOf, mismatchOf, type Pair, strataOf, type TrialsByTask } from './contrast.ts'
import { judgeDrawn } from './drawn.ts'
import type { TaskChanges } from './moved.ts'
import { describeTaskChanges, taskChangesOf } from './moved.ts'
import { type Needed, neededFor } from './needed.ts'
import { formatDifference, formatGap, isRate, keyOf, trialsFor, valuesOf } from './quantity.ts'

/** The first of `arms` less the second. Figures are null where there are too few trials. */
export interface Comparison extends ComparisonPlan {
  /** The name of a rate or measure. */
  on: string
  /** Each side's rate or mean, with the tasks weighted as in the difference. */
  means: [number, number] | null
  difference: number | null
  interval: Interval | null
  ratio: Ratio | null
  p: number | null
  /** The p-value after Holm's correction for the experiment's other comparisons. */
  pAdjusted: number | null
  method: Method | 'sequential' | 'drawn pairs' | null
  verdict: 'different' | 'equivalent' | 'inconclusive'
  /** The interval and the adjusted p-value disagree on whether there is a difference. */
  borderline: boolean
  needed: Omit<Needed, 'text'> | null
  /** For a suite: the tasks that it compared, and those that moved. */
  tasks: TaskChanges | null
  /** The figures and the verdict, in words. */
  message: string
  notes: string[]
}

/** What a comparison needs of an arm. */
export interface Side {
  trials: TrialsByTask
  /** Every planned trial counts. */
  complete: boolean
}

export function compareAll(planned: PlannedComparison[], arms: Map<string, Side>): Comparison[] {
  const tested = planned.map((plan) => {
    const sides = plan.pairs.map((pair) => pair.map((name) => arms.get(name)) as [Side, Side])
    const pairs = sides.map(([a, b]): Pair => [a.trials, b.trials])
    const strata = strataOf(pairs, plan)
    const complete = sides.flat().every((side) => side.complete)
    return { plan, pairs, strata, complete, seen: testOf(plan, strata) }
  })
  const decidable = tested.filter(({ seen }) => seen)
  const adjusted = holm(decidable.map(({ seen }) => seen?.p ?? 1))
  return tested.map((one) => {
    const { plan, pairs, strata, seen, complete } = one
    if (plan.drawn?.pairs && pairs[0]) {
      const judged = { ...judgeDrawn(plan, plan.drawn, pairs[0]), method: 'drawn pairs' as const }
      return withTasks({ ...undecided(plan, pairs, strata), ...judged }, plan, pairs)
    }
    if (!seen) return undecided(plan, pairs, strata)
    const pAdjusted = adjusted[decidable.indexOf(one)] as number
    const judged = judge(plan, strata, seen, pAdjusted, decidable.length)
    const caveats = [
      !complete && 'Some trials are missing, so this may change.',
      unknownValues(plan, pairs),
    ]
    const notes = [...judged.notes, ...caveats.flatMap((note) => note || [])]
    return withTasks({ ...judged, notes }, plan, pairs)
  })
}

function withTasks(comparison: Comparison, plan: PlannedComparison, pairs: Pair[]): Comparison {
  const tasks = taskChangesOf(plan, pairs)
  const all = [...new Set(pairs.flat().flatMap((arm) => [...arm.keys()]))]
  // A variant that was dropped has too few trials for its tasks to be worth the room.
  const brief = plan.variants && comparison.verdict !== 'different'
  const more = tasks
    ? brief
      ? []
      : describeTaskChanges(plan, tasks, all)
    : (mismatchOf(pairs) ?? [])
  return { ...comparison, tasks, notes: comparison.notes.concat(more) }
}

function testOf(plan: PlannedComparison, strata: Stratum[]): Difference | null {
  if (plan.detect) return null
  const fixed = differenceOf(strata, plan)
  if (!plan.stopEarly) return fixed
  // Before the stop there is no valid test, and a fixed-sample one would invite a look.
  return fixed && plan.stop ? withStop(fixed, plan.stop) : null
}

/** The same difference, with the figures that allow for an early stop. */
export function withStop(fixed: Difference, { p, interval }: SequentialStop): Difference {
  return { ...fixed, p, interval, ratio: fixed.ratio && { ...fixed.ratio, interval: null } }
}

function judge(
  plan: PlannedComparison,
  strata: Stratum[],
  seen: Difference,
  pAdjusted: number,
  family: number,
): Comparison {
  const { on, arms, margin, stop } = plan
  const { means, difference, interval, ratio, p } = seen
  const [low, high] = interval
  const different = pAdjusted <= ALPHA
  const alike = margin !== undefined && low >= -margin && high <= margin
  const verdict = different ? 'different' : alike ? 'equivalent' : 'inconclusive'
  const borderline = verdict !== 'equivalent' && low < high && different !== (low > 0 || high < 0)
  const needed = verdict === 'inconclusive' ? neededFor(plan, strata, seen, ALPHA / family) : null

  const within = `within ${formatGap(on, margin ?? 0)}`
  const doubt = borderline ? ', but borderline' : ''
  const words = {
    different: `Different${doubt}: ${arms[0]} is ${difference > 0 ? 'higher' : 'lower'}${alike ? `, though ${within}` : ''}.`,
    equivalent: `Equivalent ${within}.`,
    inconclusive: `Inconclusive${doubt}.`,
  }
  const figures = [
    formatDifference(on, difference, interval),
    ...(ratio && !isRate(on) ? [describeRatio(ratio)] : []),
    `${pValue(p)}${pValue(pAdjusted) === pValue(p) ? '' : ` (Holm’s ${pValue(pAdjusted)})`}`,
  ]
  const notes = [
    borderline &&
      (different
        ? 'The interval reaches 0, although p is below 0.05.'
        : 'The interval leaves out 0, but the verdict follows p.'),
    stop && describeStop(plan, stop),
    needed?.text,
    plan.across && `It is about tasks like these ${strata.length}, and counts tasks, not trials.`,
  ]
  return {
    ...plan,
    on: keyOf(plan.on),
    ...{ means, difference, interval, ratio, p, pAdjusted, verdict, borderline },
    method: stop ? 'sequential' : seen.method,
    needed: needed && { count: needed.count, of: needed.of },
    tasks: null,
    message: `${figures.join(', ')}. ${words[verdict]}`,
    notes: notes.flatMap((note) => note || []),
  }
}

function describeRatio({ value, interval }: Ratio): string {
  const times = (ratio: number) => ratio.toLocaleString('en', { maximumSignificantDigits: 3 })
  return `ratio ${times(value)}${interval ? ` (${interval.map(times).join(' to ')})` : ''}`
}

function describeStop({ on }: PlannedComparison, stop: SequentialStop): string {
  const { n, maxN, fixedN, unbiased, decision } = stop
  const corrected = `Stopping tends to overstate a difference: corrected for that, it is ${formatGap(on, unbiased)}.`
  return [
    `Stopped after ${n} of at most ${maxN} trials an arm; a fixed sample takes ${fixedN}.`,
    'This p and interval allow for the stop, and those of the table do not.',
    decision === 'different' ? corrected : 'A verdict had become unlikely; they may still differ.',
  ].join(' ')
}

function unknownValues(plan: PlannedComparison, pairs: Pair[]): string | undefined {
  const trials = pairs.flat().flatMap((arm) => [...arm.values()].flat())
  const unknown = trialsFor(trials, plan).length - valuesOf(trials, plan).length
  return unknown > 0
    ? `It leaves out ${plural(unknown, 'trial')} with no ${keyOf(plan.on)}.`
    : undefined
}

function undecided(plan: PlannedComparison, pairs: Pair[], strata: Stratum[]): Comparison {
  const started = pairs.flat().every((arm) => [...arm.values()].flat().some(counts))
  const why = plan.drawn?.ending
    ? 'Not tried: another variant won first.'
    : plan.stopEarly || plan.detect
      ? 'No verdict yet: the run ended before its stopping rule did.'
      : strata.length > 0
        ? 'Too few trials to compare.'
        : `No data${started ? ` on ${keyOf(plan.on)} for both arms` : ''}.`
  return {
    ...plan,
    on: keyOf(plan.on),
    ...{ means: null, difference: null, interval: null, ratio: null, p: null, pAdjusted: null },
    method: null,
    verdict: 'inconclusive',
    borderline: false,
    needed: null,
    tasks: null,
    message: why,
    notes: [],
  }
}
