import pc from 'picocolors'
import { type ArmForecast, type Forecast, totalOf } from '../../src/analysis/summary/forecast.ts'
import { dollars, plural, roughly } from '../../src/base/units.ts'
import { NONE } from '../content/cells.ts'
import type { Look } from './screen.ts'
import { layOut } from './table.ts'
import { indented, inert, marked, wrap } from './text.ts'

const estimate = ({ toRun, atMost }: ArmForecast, amount: number | null, format: typeof dollars) =>
  toRun === 0 ? NONE : amount === null ? 'unknown' : `${atMost ? '≤' : '~'}${format(amount)}`

const COLUMNS: [title: string, cell: (arm: ArmForecast) => string][] = [
  ['to run', ({ toRun, atMost, drawn }) => `${atMost ? '≤' : drawn ? '~' : ''}${toRun}`],
  ['to reuse', ({ reused, toGrade }) => `${reused}${toGrade > 0 ? ` (${toGrade} to grade)` : ''}`],
  ['time', (arm) => estimate(arm, arm.expectedMs, roughly)],
  ['cost', (arm) => estimate(arm, arm.expectedUsd, dollars)],
  [
    'going by',
    ({ earlier, toRun }) =>
      earlier && toRun > 0
        ? plural(earlier.trials, `${earlier.kind === 'same' ? 'own' : 'similar'} trial`)
        : NONE,
  ],
]

/** What `trials plan` prints. */
export function formatForecasts(forecasts: Forecast[], { columns, color }: Look): string {
  const { bold, dim, yellow } = pc.createColors(color)
  const width = columns - 2
  const blocks = forecasts.map(({ name, file, arms, reach }) => {
    const labels = { title: 'arm', cells: arms.map((arm) => inert(arm.name)) }
    const groups = COLUMNS.map(([title, cell]) => [{ title, cells: arms.map(cell) }])
    const scripted = arms.some((arm) => arm.scripted) ? ' · scripted model' : ''
    return [
      ...wrap(`${bold(inert(name))} · ${inert(file)}${scripted}`, width),
      '',
      ...layOut(labels, groups, width, dim),
      '',
      ...reach.flatMap(({ about, message, notes = [] }) => [
        ...marked('·', inert(`${about}: ${message}`), width),
        ...notes.flatMap((note) => marked(' ', inert(note), width)),
      ]),
    ]
  })

  const { toRun, reused, atMost, drawn, ms, usd, overBudget } = totalOf(forecasts)
  const sumOf = (what: string, { known, whole }: typeof ms, format: typeof dollars) =>
    whole ? `about ${format(known)}` : known > 0 ? `over ${format(known)}` : `${what} unknown`
  const outlay = toRun > 0 ? `: ${sumOf('time', ms, roughly)}, ${sumOf('cost', usd, dollars)}` : ''
  const total = `${drawn ? 'About ' : atMost ? 'At most ' : ''}${plural(toRun, 'trial')} to run${outlay}. ${reused} to reuse. No agent was started.`
  const warning =
    overBudget !== null &&
    `The budget of ${dollars(overBudget)} ${atMost ? 'may' : 'is likely to'} end the run first.`
  const judging =
    forecasts.some(({ arms }) => arms.some(({ paysJudge, toGrade }) => paysJudge && toGrade > 0)) &&
    'Judging the stored trials costs money too, which no figure here includes.'
  return indented([
    ...blocks,
    [
      ...wrap(total, width),
      ...[warning, judging].flatMap((one) => (one ? marked(yellow('!'), one, width) : [])),
    ],
  ])
}
