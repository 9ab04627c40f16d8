import type { Agreement, JudgeSummary } from '../../src/analysis/summary/judges.ts'
import { dollars, percent, plural } from '../../src/base/units.ts'
import { quotedCause } from './cause.ts'
import { withInterval } from './cells.ts'

/** What a reader must know before trusting a judged rate. */
export function notesOnJudge(judge: JudgeSummary): string[] {
  const { name, model, scripted, trials, missing, cause, costUsd, withItself, unusedLabels } = judge
  const opinion = [
    scripted
      ? `"${name}" comes from a script, and is no evidence about any real model's opinion.`
      : `"${name}" is a model's opinion, that of ${model}.`,
    costUsd && `Judging cost ${dollars(costUsd)}, apart from the agents' cost.`,
    agreement('the hidden tests', judge.withTests),
    withItself && `It agrees with itself in ${withInterval(withItself)}.`,
    agreement('your labels', judge.withLabels),
    unusedLabels > 0 && `Left out: ${plural(unusedLabels, 'label')} of other trials.`,
  ]
  const gap = `The judge "${name}" gave no verdict on ${missing} of ${plural(trials, 'trial')}, which its rate leaves out. The next run asks again. Main cause: ${quotedCause(cause ?? '')}`
  return [opinion.filter(Boolean).join(' '), ...(missing > 0 ? [gap] : [])]
}

function agreement(other: string, found: Agreement | null): string | undefined {
  if (!found) return undefined
  const { laxer, stricter, byChance } = found
  const apart = laxer + stricter > 0 ? ` It is laxer in ${laxer}, and stricter in ${stricter}.` : ''
  return `It agrees with ${other} in ${withInterval(found)}, where chance gives ${percent(byChance)}.${apart}`
}
