// The verdict of a comparison that draws its tasks, or of one variant in a race.

import { plural, pValue } from '../../base/units.ts'
import type { DrawnStanding, PlannedComparison } from '../../data/comparison.ts'
import { weightedDifference } from '../../stats/weighted.ts'
import { drawnPairsOf, type Pair } from './contrast.ts'
import { formatDifference, formatGap } from './quantity.ts'

export function judgeDrawn(plan: PlannedComparison, drawn: DrawnStanding, pair: Pair) {
  const { on, margin } = plan
  const { difference, interval, p, ending } = drawn
  const alike = margin !== undefined && interval[0] >= -margin && interval[1] <= margin
  const verdict = ending === 'different' ? ending : alike ? 'equivalent' : 'inconclusive'
  const words =
    verdict === 'equivalent'
      ? `Equivalent within ${formatGap(on, margin ?? 0)}.`
      : wordsFor(plan, drawn)
  return {
    means: weightedDifference(drawnPairsOf(pair, plan), true)?.means ?? null,
    ...{ difference, interval, p, pAdjusted: p },
    verdict,
    message: `${formatDifference(on, difference, interval)}, ${pValue(p)}. ${words}`,
    notes: notesOn(plan, drawn, verdict === 'equivalent').flatMap((note) => note || []),
  } as const
}

function wordsFor({ arms, variants }: PlannedComparison, { ending, difference }: DrawnStanding) {
  if (!ending) return 'No verdict yet: the run ended before its stopping rule did.'
  if (ending === 'overtaken') return 'Not decided: another variant won first.'
  if (ending !== 'different') return variants && ending !== 'limit' ? 'Dropped.' : 'Inconclusive.'
  return variants
    ? `Different: ${arms[0]} beats the control.`
    : `Different: ${arms[0]} is ${difference > 0 ? 'higher' : 'lower'}.`
}

function notesOn(plan: PlannedComparison, drawn: DrawnStanding, equivalent: boolean) {
  const { on, detect = 0, variants, limitN } = plan
  const { pairs, ending, history, firstDetect } = drawn
  const size = formatGap(on, detect)
  const steered = history > 0 ? `, steered by ${plural(history, 'earlier trial')}` : ''
  const why = {
    different: variants
      ? `It need not be the best variant, and a winner's gain tends to be overstated. The interval and p allow for all ${variants}.`
      : 'Stopping tends to overstate a difference. The interval and p allow for that.',
    inconclusive: `A ${variants ? 'gain' : 'difference'} of ${size} had become unlikely, though this rule misses up to one in five.`,
    margin: `It stopped once its gate's margin was shown, so a difference of ${size} may have been missed.`,
    limit: `It reached its limit${limitN ? ` of n = ${limitN}` : ''} first, so a difference of ${size} may have been missed.${limitN ? ' Raise or remove n to go on from here.' : ''}`,
    overtaken: '',
  }
  return [
    `It drew ${plural(pairs, 'pair')} of trials${steered}.`,
    ending ? !equivalent && why[ending] : 'The interval holds as it is, and to go on is no top-up.',
    firstDetect !== detect &&
      `Its first trials ran with detect: ${firstDetect}. Trying values until one gives a verdict makes chance look like a finding.`,
  ]
}
