import { pValue } from '../../base/units.ts'
import type { Contrast, Quantity } from '../../data/comparison.ts'
import type { TrialFigures } from '../../data/record.ts'
import { ALPHA } from '../../stats/arguments.ts'
import type { Stratum } from '../../stats/difference.ts'
import type { SuiteFigures } from '../../stats/suite/wager.ts'
import { type Comparison, withStop } from '../summary/comparison.ts'
import {
  differenceOf,
  mismatchOf,
  type Pair,
  strataOf,
  TASKS_TO_GENERALIZE,
} from '../summary/contrast.ts'
import { neededFor } from '../summary/needed.ts'
import {
  formatDifference,
  formatGap,
  goodSign,
  isRate,
  keyOf,
  quantityName,
  worstLoss,
} from '../summary/quantity.ts'
import { drawnDifference, NOT_FOR_THE_STOP, requireDrawable, requirePaired } from './drawn.ts'
import {
  evidenceOn,
  extreme,
  fragility,
  LARGEST_TESTED_N,
  lostIn,
  lowerBounds,
  requireFixedN,
  requireSuspense,
  Undecidable,
  type Verdict,
  type Witness,
  withDiscarded,
  witnessTrials,
} from './verdict.ts'

export interface VersusOptions extends Omit<Quantity, 'on'> {
  /** Asks it of tasks like these, not only these. It needs at least five. */
  across?: 'tasks'
}

/** With a margin, the arm must be no worse than that. Without one, it must be better. */
export interface VersusDemand extends VersusOptions, Quantity {
  margin?: number
  negated: boolean
}

/** `comparisons` are those of the arms' experiment. */
export function judgeVersus(
  contrast: Contrast,
  witnesses: (readonly [Witness, Witness])[],
  demand: VersusDemand,
  comparisons: Comparison[],
): Verdict {
  const { on, margin, negated } = demand
  const all = witnesses.flat()
  if (all.some(({ summary }) => summary.drawn))
    return judgeDrawnVersus(contrast, witnesses, demand, comparisons)
  for (const arm of all) evidenceOn(arm.summary, witnessTrials(arm), demand)
  const pairs = witnesses.map(([a, b]): Pair => [a.trials, b.trials])
  const strata = strataOf(pairs, demand)
  const names = contrastName(contrast)
  const fixed = requireDifference(strata, demand, names)
  const twin = comparisons.find((other) => asksTheSame(other, contrast, demand))
  const stop = twin?.stop && (twin.arms[0] === contrast.arms[0] ? twin.stop : mirror(twin.stop))
  if (!stop) {
    for (const { summary } of all) requireFixedN(summary, 'any test but that of its compare()')
    requireVersusSuspense(strata, demand, names)
  }
  const seen = stop ? withStop(fixed, stop) : fixed
  const passes = holds(seen, demand)

  const against = (trials: TrialFigures[], side: number) =>
    withDiscarded(trials, demand, (side === 0) === negated)
  const fragile =
    passes &&
    isRate(on) &&
    !stop &&
    !holds(differenceOf(strataOf(pairs, demand, against), demand), demand)
  const overruled = passes && !negated && margin === undefined && twin?.verdict === 'inconclusive'
  const warnings = [
    mismatchOf(pairs),
    overruled && 'After Holm’s correction for the other comparisons, this one is inconclusive.',
    ...all.flatMap((arm) => {
      const lost = lostIn(witnessTrials(arm))
      return [
        fragile && lost > 0 && fragility(arm.summary, lost),
        ...lowerBounds(arm.summary, demand),
      ]
    }),
  ]

  const loss = -seen.difference * goodSign(on)
  const hopeful = !passes && !negated && loss < (margin ?? 0)
  const needed = hopeful && neededFor(demand, strata, seen, ALPHA, margin !== undefined && loss)
  const finding = findingOf(contrast, all, demand, seen)
  return {
    passes,
    message: needed ? `${finding} ${needed.text}` : finding,
    warnings: warnings.flatMap((warning) => warning || []),
  }
}

/** On the comparison's own rate, this takes the comparison's figures, which allow for its stop. */
function judgeDrawnVersus(
  contrast: Contrast,
  witnesses: (readonly [Witness, Witness])[],
  demand: VersusDemand,
  comparisons: Comparison[],
): Verdict {
  requirePaired(contrast, comparisons)
  const [a, b] = witnesses[0] as readonly [Witness, Witness]
  requireDrawable(a.summary.name, 'toBeat', demand)
  for (const arm of [a, b]) evidenceOn(arm.summary, witnessTrials(arm), demand)
  const twin = comparisons.find((other) => asksTheSame(other, contrast, demand))
  const own = twin?.drawn
  const seen = !own
    ? drawnDifference([a.trials, b.trials], demand, contrastName(contrast))
    : twin.arms[0] === contrast.arms[0]
      ? own
      : { ...mirror(own), difference: -own.difference }
  return {
    passes: holds(seen, demand),
    message: findingOf(contrast, [a, b], demand, seen),
    warnings: [
      ...(own ? [] : [NOT_FOR_THE_STOP]),
      ...[a, b].flatMap(({ summary }) => lowerBounds(summary, demand)),
    ],
  }
}

function findingOf(contrast: Contrast, all: Witness[], demand: VersusDemand, seen: SuiteFigures) {
  const scripted = all.some(({ summary }) => summary.scripted) ? ' (scripted model)' : ''
  const figures = formatDifference(demand.on, seen.difference, seen.interval)
  const p = demand.margin === undefined ? `, ${pValue(seen.p)}` : ''
  return `${contrastName(contrast)}${scripted}, ${quantityName(demand)}: ${figures}${p}; wanted ${wanted(demand)}.`
}

export const contrastName = ({ arms }: Contrast) => arms.map((name) => `"${name}"`).join(' vs ')

export function requireDifference(strata: Stratum[], demand: VersusDemand, names: string) {
  const difference = differenceOf(strata, demand)
  if (difference) return difference
  const fix = demand.across ? `${TASKS_TO_GENERALIZE} tasks that both ran` : 'n = 2'
  throw new Undecidable(`${names}: there are too few trials to compare. It needs ${fix}.`)
}

function holds(seen: SuiteFigures | null, { on, margin, negated }: VersusDemand): boolean {
  if (!seen) return false
  const better = seen.p <= ALPHA && seen.difference * goodSign(on) > 0
  return (margin === undefined ? better : worstLoss(on, seen) < margin) !== negated
}

function wanted({ on, margin, negated }: VersusDemand): string {
  const not = negated ? 'not ' : ''
  if (margin !== undefined) return `a loss of ${formatGap(on, margin)} ${not}ruled out`
  return `${not}significantly ${goodSign(on) > 0 ? 'higher' : 'lower'}`
}

/** Tries the gate on arms at opposite ends of the rate. */
export function requireVersusSuspense(
  strata: Stratum[],
  demand: VersusDemand,
  names: string,
): void {
  // Across tasks, those ends are not the most telling results, and no n would mend it.
  if (demand.across || !isRate(demand.on)) return
  const ends = (size: number) =>
    [true, false].map((good) => {
      const at = strata.map(
        ([a, b]): Stratum => [
          extreme(demand.on, good, Math.max(a.n, size)),
          extreme(demand.on, !good, Math.max(b.n, size)),
        ],
      )
      return holds(differenceOf(at, demand), demand)
    })
  const n = Math.min(...strata.flat().map((side) => side.n))
  requireSuspense(
    n,
    ends,
    `of ${names} gives ${quantityName(demand)} ${wanted(demand)}`,
    LARGEST_TESTED_N,
  )
}

function asksTheSame(comparison: Comparison, { pairs }: Contrast, demand: VersusDemand): boolean {
  const key = (some: string[][]) => JSON.stringify(some.map((pair) => pair.toSorted()))
  const same = (['withinMs', 'across'] as const).every((o) => comparison[o] === demand[o])
  return (
    same &&
    comparison.on === keyOf(demand.on) &&
    (comparison.over ?? 'all') === (demand.over ?? 'all') &&
    key(comparison.pairs) === key(pairs)
  )
}

function mirror<Stop extends { interval: [number, number] }>(stop: Stop): Stop {
  return { ...stop, interval: [-stop.interval[1], -stop.interval[0]] }
}
