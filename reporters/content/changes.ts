import { formatDifference, formatValue } from '../../src/analysis/summary/quantity.ts'
import type { ExperimentSummary } from '../../src/analysis/summary/summary.ts'
import type { Change } from '../../src/analysis/summary/versions.ts'
import { inert } from '../terminal/text.ts'
import { fraction, NONE } from './cells.ts'
import { type Table, tableOf } from './table.ts'

function version({ rate, agentMs, preview }: Change['now']): string {
  const time = agentMs === null ? '' : ` in ${formatValue('agentMs', agentMs)}`
  return `${fraction(rate)}${time}${preview ? ' (preview)' : ''}`
}

function change({ on, difference, interval, regraded }: Change): string {
  if (regraded) return 'the same trials, graded again'
  return interval ? formatDifference(on, difference, interval) : NONE
}

/** Sets each arm against its previous version, in watch mode. */
export function changeTable({ arms, changes }: ExperimentSummary): Table {
  const rows = arms.map(({ name }) => ({ name, own: changes.find(({ arm }) => arm === name) }))
  const on = [...new Set(changes.map((one) => one.on))].join(' or ')
  return tableOf(
    changes.length > 0 ? rows : [],
    [on, ({ name }) => inert(name)],
    ['previous version', ({ own }) => (own ? version(own.before) : 'none')],
    ['now', ({ own }) => (own ? version(own.now) : NONE)],
    ['change', ({ own }) => (own ? change(own) : NONE)],
  )
}
