import type { Manipulation } from '../../src/analysis/summary/manipulation.ts'
import type { ExperimentSummary } from '../../src/analysis/summary/summary.ts'
import { compact, dollars, percent } from '../../src/base/units.ts'
import type { Departure } from '../../src/parts/prompt/measure.ts'
import { inert } from '../terminal/text.ts'
import { NONE } from './cells.ts'
import { type Table, tableOf } from './table.ts'

/** A mean, which must not round to all where one was lost. */
export function termsKept({ terms: { kept, total } }: Departure): string {
  return total === 0 ? NONE : `${Math.floor(kept * 10 + 1e-9) / 10}/${Math.round(total * 10) / 10}`
}

function spent({ spend }: Manipulation): string {
  if (!spend) return NONE
  const { inputTokens, outputTokens, costUsd } = spend
  const tokens = inputTokens === null ? [] : `${compact(inputTokens)}/${compact(outputTokens ?? 0)}`
  return [tokens, costUsd === null ? [] : dollars(costUsd)].flat().join(', ') || 'unknown'
}

/** The manipulation check. */
export function promptTable({ arms, prompts }: ExperimentSummary): Table {
  function madeBy({ arm }: Manipulation): string {
    const { rewriter, settings } = arms.find(({ name }) => name === arm) ?? {}
    return inert(rewriter ?? (settings?.prompt ? 'own prompt' : String(settings?.spec)))
  }
  return tableOf(
    prompts,
    ['prompts', ({ arm }) => inert(arm)],
    ['made by', madeBy],
    ['length', ({ length }) => percent(length)],
    ['terms kept', termsKept],
    ['distinct', ({ distinct, trials }) => `${distinct} of ${trials}`],
    ...(prompts.some(({ spend }) => spend) ? [['rewriter’s tokens', spent] as const] : []),
  )
}
