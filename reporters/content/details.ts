import type { ArmSummary } from '../../src/analysis/summary/arm.ts'
import { floorOf, formatValue, keyOf } from '../../src/analysis/summary/quantity.ts'
import type { ExperimentSummary } from '../../src/analysis/summary/summary.ts'
import { duration, percent } from '../../src/base/units.ts'
import type { On } from '../../src/data/metrics.ts'
import { MEASURES } from '../../src/data/metrics.ts'
import type { Spread } from '../../src/stats/means.ts'
import { inert } from '../terminal/text.ts'
import { NONE, withInterval } from './cells.ts'
import { changeTable } from './changes.ts'
import { checkTable, claimTable, wanderingTable } from './checks.ts'
import { promptTable } from './manipulation.ts'
import type { Column, Table } from './table.ts'

/** The tables beyond the main one. Unless `verbose`, only those that bear on this experiment. */
export function detailTables(experiment: ExperimentSummary, verbose: boolean): Table[] {
  const { arms, comparisons, shorterLimits } = experiment
  const labels = (title: string) => ({ title, cells: arms.map(({ name }) => inert(name)) })
  const shown = MEASURES.filter((on) =>
    verbose
      ? arms.some(({ measures }) => measures[on].all.mean)
      : comparisons.some((comparison) => comparison.on === on),
  )
  const own = (arms[0]?.metrics ?? []).filter(({ kind }) => kind === 'measure')
  const timedOut = arms.some(({ terminations }) => terminations.timeout > 0)
  const limits = (verbose || timedOut ? shorterLimits : []).map(({ withinMs, completed }) => [
    { title: duration(withinMs), cells: completed.map(withInterval) },
  ])
  return [
    promptTable(experiment),
    changeTable(experiment),
    wanderingTable(experiment),
    claimTable(experiment),
    checkTable(experiment, verbose),
    ...[...shown, ...own].map((on) => ({
      labels: labels(inert(keyOf(on))),
      groups: spreadColumns(arms, on),
    })),
    { labels: labels('completed within'), groups: limits },
    { labels: labels('succeeded'), groups: verbose ? passColumns(arms) : [] },
  ].filter(({ groups }) => groups.length > 0)
}

function spreadColumns(arms: ArmSummary[], on: On): Column[][] {
  // A t interval knows nothing of the least that a measure can be.
  const value = (amount: number | null) =>
    amount === null ? NONE : formatValue(on, Math.max(floorOf(on), amount))
  const column = (title: string, cell: (spread: Spread) => string, between = ' / '): Column[] => [
    {
      title,
      cells: arms.map(({ measures }) =>
        Object.values(measures[keyOf(on)] ?? {})
          .map(cell)
          .join(between),
      ),
    },
  ]
  const interval = (spread: Spread) => spread.interval?.map(value).join('–') ?? NONE
  return [
    column('mean: all/completed', ({ mean }) => value(mean)),
    column('95% CI', interval),
    column('SD', ({ sd }) => value(sd)),
    column('median', ({ median }) => value(median)),
  ]
}

function passColumns(arms: ArmSummary[]): Column[][] {
  const draws = new Set(arms.flatMap(({ passK }) => passK.map(({ k }) => k)))
  draws.delete(1)
  return [...draws].map((k) => {
    const cells = (field: 'passAtK' | 'passAllK') =>
      arms
        .map(({ passK }) => passK.find((one) => one.k === k))
        .map((one) => (one ? percent(one[field]) : NONE))
    return [
      { title: `pass@${k}`, cells: cells('passAtK') },
      { title: `pass^${k}`, cells: cells('passAllK') },
    ]
  })
}
