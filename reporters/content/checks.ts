import type { ArmSummary } from '../../src/analysis/summary/arm.ts'
import { quantityName } from '../../src/analysis/summary/quantity.ts'
import type { ExperimentSummary } from '../../src/analysis/summary/summary.ts'
import { compact } from '../../src/base/units.ts'
import type { MeasureName } from '../../src/data/metrics.ts'
import { CHECK_RATE_NAMES, CHECK_RATES } from '../../src/data/metrics.ts'
import { inert } from '../terminal/text.ts'
import { NONE, withInterval } from './cells.ts'
import { type Table, tableOf } from './table.ts'

type Column = readonly [string, (arm: ArmSummary) => string]

const name: Column[1] = (arm) => inert(arm.name)
const rate = (on: string, title: string): Column => [
  inert(title),
  ({ rates }) => withInterval(rates[on] ?? { count: 0, n: 0, interval: null }),
]

/** Shown where a claim was asked for, or one was false. */
export function claimTable({ arms }: ExperimentSummary): Table {
  const shown = arms.some(
    ({ settings, rates }) => settings.claim || rates.falseDone.count + rates.falseNotDone.count > 0,
  )
  return tableOf(
    shown ? arms : [],
    ['claims', name],
    ['done', ({ claims }) => String(claims.done)],
    ['unclear', ({ claims }) => String(claims.unclear)],
    rate('falseDone', 'false done'),
    rate('falseNotDone', 'false not done'),
  )
}

const WANDERING: [MeasureName, string][] = [
  ['toolCalls', 'calls'],
  ['failedCalls', 'failed'],
  ['repeatedCalls', 'repeated'],
  ['maskedFailures', 'masked'],
  ['callsBeforeEdit', 'before an edit'],
]

/** Shown where the arms' tools differ, or one of these measures is compared. */
export function wanderingTable({ arms, comparisons }: ExperimentSummary): Table {
  const tools = new Set(
    arms.flatMap(({ settings }) => JSON.stringify(Object(settings.agent).tools) ?? []),
  )
  const shown =
    tools.size > 1 || comparisons.some(({ on }) => WANDERING.some(([name]) => name === on))
  const mean =
    (on: MeasureName) =>
    ({ measures }: ArmSummary) => {
      const { mean } = measures[on].all
      return mean === null ? NONE : compact(mean)
    }
  return tableOf(
    shown ? arms : [],
    ['mean per trial', name],
    ...WANDERING.map(([on, title]): Column => [title, mean(on)]),
  )
}

/** The checks that some arm makes, and the user's own rates. */
export function checkTable({ arms, comparisons }: ExperimentSummary, verbose: boolean): Table {
  // Where work is graded, an agent that changed nothing is worth a look.
  const idle = arms.some(
    ({ agent, tests, rates: { changed } }) =>
      tests && agent !== 'idle' && changed.count < changed.n,
  )
  const changed = verbose || idle || comparisons.some(({ on }) => on === 'changed')
  const own = (arms[0]?.metrics ?? []).filter(({ kind }) => kind === 'rate')
  return tableOf(
    arms,
    ['checks', name],
    ...(changed ? [rate('changed', 'changed a file')] : []),
    ...CHECK_RATE_NAMES.filter((on) => arms.some(({ rates }) => rates[on].n > 0)).map((on) =>
      rate(on, CHECK_RATES[on].title),
    ),
    ...own.map((metric) => rate(metric.name, quantityName({ on: metric }))),
  )
}
