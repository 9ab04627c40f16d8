// What an experiment's comparisons could find at their size, and what that would take.

import { mean, rootMeanSquare, sum } from 'simple-statistics'
import { percent, plural } from '../../base/units.ts'
import type { PlannedComparison } from '../../data/comparison.ts'
import { DECIDING_RATES } from '../../data/metrics.ts'
import type { Workload } from '../../data/progress.ts'
import type { Rates } from '../../stats/arguments.ts'
import { detectableErrors, momentsOf } from '../../stats/means.ts'
import { detectableDifference } from '../../stats/power.ts'
import { wilson } from '../../stats/rates.ts'
import { sequentialDesign } from '../../stats/sequential/design.ts'
import { LEAST_AHEAD, safetyLimit } from '../../stats/suite/contest.ts'
import { disagreementOf, gapDetected } from '../../stats/suite/fixed.ts'
import type { ContestSoFar } from '../../stats/suite/simulate.ts'
import { formatGap, isRate, quantityName, valuesOf } from './quantity.ts'
import type { DesignCost, SilentTasks, SuiteCell } from './suite-forecast.ts'
import {
  describeDrawnCost,
  describeOutlay,
  describeSilent,
  fixedCostOf,
  forecastDraws,
  silentTasksOf,
  taskHistoriesOf,
} from './suite-forecast.ts'

interface PlannedCell extends Workload, SuiteCell {}

/** An arm as it is planned. */
export interface ForecastInput {
  name: string
  scripted: boolean
  /** Set where grading its stored trials again may have to pay a judge. */
  paysJudge?: boolean
  /** A stopping rule may end it sooner. */
  atMost: boolean
  cells: PlannedCell[]
}

export interface Reach {
  about: string
  /** The smallest difference that is found with 80% power, where that is known. */
  detectable: number | null
  message: string
  /** For a rate on a suite: the design as declared, then the other one with the same power. */
  designs?: DesignCost[]
  silent?: SilentTasks
  notes?: string[]
}

const sizeOf = ({ cells }: ForecastInput) => sum(cells.map(({ toRun, reused }) => toRun + reused))

export function reachOf(
  comparison: PlannedComparison,
  arms: ForecastInput[],
  alpha: number,
): Omit<Reach, 'about'> {
  const { on, pairs, stopEarly, across } = comparison
  if (stopEarly) return sequentialReach(stopEarly)
  const sides = [0, 1].map((side) => arms.filter(({ name }) => pairs.some((p) => p[side] === name)))
  const onSuite = suiteReach(comparison, sides, alpha)
  if (onSuite) return onSuite
  const n = Math.min(...sides.map((side) => sum(side.map(sizeOf))))
  const size = `${plural(n, 'trial')} an arm`
  const finds = (gap: string, more: string) =>
    `${size} find a difference of ${gap} or more, 8 times in 10. ${across ? 'Across tasks it takes a larger one, the more that they disagree.' : more}`.trim()

  const none = { detectable: null, message: `With ${size}, no difference can be found.` }
  if (isRate(on)) {
    const detectable = detectableDifference(n, alpha)
    if (detectable === null) return none
    return { detectable, message: finds(formatGap(on, detectable), 'Less, near 0% or 100%.') }
  }
  if (n < 2) return none
  const deviations = detectableErrors(2 * n - 2, alpha) * Math.sqrt(2 / n)
  const spreads = sides
    .flat()
    .flatMap(({ cells }) => cells.map(({ precedent }) => precedent?.trials ?? []))
    .map((trials) =>
      momentsOf(
        valuesOf(
          trials.map(({ figures }) => figures),
          comparison,
        ),
      ),
    )
    .flatMap(({ sd }) => sd || [])
  const detectable = spreads.length > 0 ? deviations * rootMeanSquare(spreads) : null
  const gap = detectable
    ? formatGap(on, detectable)
    : `${deviations.toFixed(2)} standard deviations`
  return {
    detectable,
    message: finds(gap, detectable ? 'That is at the earlier trials’ spread.' : ''),
  }
}

function sequentialReach(rates: Rates) {
  const { expectedN, maxN, fixedN } = sequentialDesign(rates)
  const middle = mean([...rates])
  const [apart, alike] = [expectedN(rates), expectedN([middle, middle])].map(Math.round)
  return {
    detectable: Math.abs(rates[0] - rates[1]),
    message: `It tells ${rates.map(percent).join(' from ')} 8 times in 10, and stops on average after ${apart} trials an arm, or ${alike} if both are at ${percent(middle)}. It takes ${maxN} at most; a fixed sample takes ${fixedN}.`,
  }
}

export function precisionOf(arm: ForecastInput): Reach {
  const n = sizeOf(arm)
  const [low, high] = wilson(n >> 1, n)
  const within = formatGap('succeeded', (high - low) / 2)
  const message = `A rate from ${plural(n, 'trial')} is known to within about ${within}.`
  return { about: arm.name, detectable: null, message }
}

/** Undefined unless two single arms share several tasks, and some of those have earlier results. */
function suiteReach(comparison: PlannedComparison, sides: ForecastInput[][], alpha: number) {
  const { on, pairs, across } = comparison
  const arms = sides.flat()
  const tasks = (arms[0]?.cells ?? [])
    .map(({ task }) => task)
    .filter((task) => arms.every(({ cells }) => cells.some((cell) => cell.task === task)))
  if (across || !isRate(on) || tasks.length < 2) return undefined
  const cells = arms.map(({ cells }) =>
    tasks.flatMap((task) => cells.filter((cell) => cell.task === task)),
  )
  const histories = taskHistoriesOf(cells, comparison)
  if (histories.every(({ n }) => n < 2)) return undefined
  const sizes = sides.map((side) =>
    sum(side.map((arm) => sizeOf({ ...arm, cells: cells[arms.indexOf(arm)] ?? [] }))),
  )
  const n = Math.min(...sizes)
  const detectable = gapDetected(mean(histories.map(disagreementOf)), n, alpha)
  if (detectable === null) return undefined
  const silent = silentTasksOf(cells, comparison)
  const notes = describeSilent(silent, tasks)
  const message = `${plural(n, 'trial')} an arm find a difference of about ${formatGap(on, detectable)} or more, 8 times in 10. That is at the tasks’ earlier rates.`
  if (pairs.length > 1 || !DECIDING_RATES.some((rate) => rate === on))
    return { detectable, message, silent, notes }

  const detect = Math.min(0.99, Math.max(0.01, Number(detectable.toFixed(2))))
  const settings = {
    tasks: tasks.length,
    detect,
    seed: 0,
    history: histories,
    maxPairs: safetyLimit(detect),
  }
  const { drawn } = forecastDraws({ settings, ahead: LEAST_AHEAD, outcomes: [] }, cells, comparison)
  const fixed = fixedCostOf(
    cells,
    cells.flat().map(({ toRun }) => toRun),
  )
  const choice = `As it is, it has ${describeOutlay(fixed.expected)} to run. With stopEarly: { detect: ${detect} } it would take ${describeDrawnCost(drawn)}, all of them new.`
  return { detectable, message, designs: [fixed, drawn], silent, notes: [choice, ...notes] }
}

/** Also gives the expected trials of each cell. `arms` are the variants and the control. */
export function drawnReach(
  comparisons: PlannedComparison[],
  arms: ForecastInput[],
  soFar: ContestSoFar,
) {
  const [first] = comparisons as [PlannedComparison]
  const { on, detect = 0, variants, limitN } = first
  const cells = arms.map((arm) => arm.cells)
  const tasks = (cells[0] ?? []).map(({ task }) => task)
  const names = variants ? `race against ${first.arms[1]}` : first.arms.join(' vs ')
  const about = `${names}, ${quantityName(first)}`
  if (comparisons.every(({ drawn }) => drawn?.ending)) {
    const message = 'Its stored trials have settled it.'
    return { reach: { about, detectable: detect, message } }
  }
  const { byCell, averages, drawn, fixed, fixedN, cutShort } = forecastDraws(soFar, cells, first)
  const silent = silentTasksOf(cells, first)
  const known = taskHistoriesOf(cells, first).some(({ n }) => n > 0)
  const { margins } = soFar.settings
  const aim = margins?.suffice
    ? 'It draws tasks until its gate’s margin is shown, or a difference is.'
    : `It draws tasks until a verdict, and finds a ${variants ? 'gain' : 'difference'} of ${formatGap(on, detect)} 8 times in 10${cutShort > 0 ? ' unless its limit ends it' : ''}.`
  const notes = [
    `It has yet to take ${describeDrawnCost(drawn)}. At worst it takes ${describeOutlay(drawn.worst)}, which n or budgetUsd can lower.`,
    `That is the dearer of two cases: about ${averages[0]} trials if there is such a difference, and ${averages[1]} if there is none.`,
    cutShort > 0 &&
      limitN &&
      `n = ${limitN} would end about ${percent(cutShort)} of runs before a verdict.`,
    !margins?.suffice &&
      `A fixed design with the same power takes ${describeOutlay(fixed.expected)}, at n = ${fixedN}.`,
    !known && 'With no earlier trials, this assumes that most tasks are always or never solved.',
    ...describeSilent(silent, tasks),
  ].flatMap((note) => note || [])
  const reach: Reach = {
    about,
    detectable: detect,
    message: aim,
    designs: [drawn, fixed],
    silent,
    notes,
  }
  return { reach, byCell }
}
