import { messageOf } from '../../base/errors.ts'
import { plural, pValue } from '../../base/units.ts'
import { listNames, taskLabel } from '../../base/words.ts'
import type { TrialFigures } from '../../data/record.ts'
import type { Stratum } from '../../stats/difference.ts'
import { type Moments, momentsOf } from '../../stats/means.ts'
import {
  type BaselineFile,
  baselineOf,
  describeFigure,
  shortTrialId,
} from '../baseline/baseline.ts'
import { type Regression, type RegressionTest, testRegression } from '../baseline/regression.ts'
import { matchingBaselines, updateBaselines } from '../baseline/update.ts'
import {
  formatDifference,
  formatGap,
  goodSign,
  isRate,
  keyOf,
  valuesOf,
  worstLoss,
} from '../summary/quantity.ts'
import {
  evidenceOn,
  extreme,
  fragility,
  LARGEST_TESTED_N,
  labelOf,
  lostIn,
  lowerBounds,
  requireFixedN,
  requireSuspense,
  Undecidable,
  type Verdict,
  type Witness,
  withDiscarded,
} from './verdict.ts'

export interface BaselineDemand extends RegressionTest {
  experiment: string
  negated: boolean
}

/** One task's trials, and its baseline. */
interface Row {
  task: string
  /** The trials that the baseline was not made from. */
  fresh: TrialFigures[]
  all: TrialFigures[]
  then: Moments
}

/** Changes `file.baselines` where Vitest allows an update. */
export function judgeBaseline(arm: Witness, demand: BaselineDemand, file: BaselineFile): Verdict {
  const { summary } = arm
  const { on, negated } = demand
  if (file.problem) throw new Undecidable(file.problem)
  requireFixedN(summary, 'a test against a baseline')
  for (const trials of arm.trials.values()) evidenceOn(summary, trials, demand)
  const written = !negated && updateBaselines(currentBaselines(arm, demand.experiment), on, file)
  const changes = written ? written.changes : []
  const rows = rowsOf(arm, demand, file)
  const retested = rows.filter(({ fresh }) => valuesOf(fresh, demand).length > 0)
  const subject = `Arm ${labelOf(summary)}: ${keyOf(on)} is`
  const now = (some: Row[], part: 'fresh' | 'all') =>
    describeFigure(
      on,
      some.map((row) => momentsOf(valuesOf(row[part], demand))),
    )
  const wrote = written && `Baseline written to ${file.shown}${written.news}.`

  const strata = strataFor(retested, (trials) => valuesOf(trials, demand))
  const blind = retested.length > 0 && blindness(strata, demand)
  // The baseline's own trials show that the agent is the same, however few were added to them.
  const toppedUp = retested.every(({ fresh, all }) => fresh.length < all.length)
  if (retested.length === 0 || (blind && toppedUp)) {
    const whole = rows.map((row): Stratum => [momentsOf(valuesOf(row.all, demand)), row.then])
    const useless = blindness(whole, demand)
    if (useless && !wrote) throw new Undecidable(useless)
    const same = `unchanged, not retested: these are the baseline’s own trials${blind ? ', and too few new ones' : ''}`
    return {
      passes: !negated,
      message: `${subject} ${now(rows, 'all')}${wrote ? `. ${wrote}` : `; ${same}.`}`,
      warnings: [...(useless ? [useless] : []), ...changes],
    }
  }
  if (blind) throw new Undecidable(blind)

  const result = testRegression(strata, demand) as Regression
  const passes = result.holds !== negated
  const fell = result.fallen.map((index) => {
    const row = retested[index] as Row
    return `${taskLabel(row.task, arm.trials.keys())} (${now([row], 'fresh')}, from ${describeFigure(on, [row.then])})`
  })
  const kept = rows.length - retested.length
  const parts = [
    `${subject} ${now(retested, 'fresh')}, against ${describeFigure(
      on,
      retested.map(({ then }) => then),
    )} in the baseline:`,
    `${describeResult(result, demand)}`,
    fell.length > 0 && `Significantly worse by itself: ${listNames(fell)}.`,
    negated && `Wanted ${demand.margin === undefined ? 'a regression' : 'no such proof'}.`,
    kept > 0 && !wrote && `${plural(kept, 'task')} unchanged, not retested.`,
    wrote,
  ]
  const against = (trials: TrialFigures[]) => withDiscarded(trials, demand, negated)
  const fragile =
    passes && isRate(on) && testRegression(strataFor(retested, against), demand)?.holds === negated
  const lost = lostIn(retested.flatMap(({ fresh }) => fresh))
  return {
    passes,
    message: parts.filter(Boolean).join(' '),
    warnings: [
      ...(fragile ? [fragility(summary, lost)] : []),
      ...lowerBounds(summary, demand),
      ...changes,
    ],
  }
}

function strataFor(rows: Row[], read: (trials: TrialFigures[]) => number[]): Stratum[] {
  return rows.map(({ fresh, then }) => [momentsOf(read(fresh)), then])
}

function rowsOf(arm: Witness, demand: BaselineDemand, file: BaselineFile): Row[] {
  const current = currentBaselines(arm, demand.experiment)
  return matchingBaselines(current, demand.on, file).map(({ baseline, figure: then }) => {
    const all = arm.trials.get(baseline.task) as TrialFigures[]
    const ids = new Set(baseline.trials.split(' '))
    return {
      task: baseline.task,
      all,
      then,
      fresh: all.filter((trial) => !ids.has(shortTrialId(trial))),
    }
  })
}

const currentBaselines = ({ summary, trials }: Witness, experiment: string) =>
  [...trials].map(([task, own]) => baselineOf(experiment, summary, task, own))

/** Why these sizes can't decide the gate, whatever the trials do. */
export function blindness(strata: Stratum[], demand: BaselineDemand): string | false {
  const { on, margin, negated } = demand
  if (!isRate(on)) {
    return (
      !testRegression(strata, demand) &&
      `There are too few trials to test ${keyOf(on)}. It needs n = 2, here and in the baseline.`
    )
  }
  const ends = (size: number) =>
    [true, false].map((good) => {
      const at = strata.map(
        ([now, then]): Stratum => [extreme(on, good, Math.max(now.n, size)), then],
      )
      return testRegression(at, demand)?.holds !== negated
    })
  const then = `a baseline of ${describeFigure(
    on,
    strata.map((stratum) => stratum[1]),
  )}`
  const asked =
    margin === undefined
      ? `${negated ? 'falls significantly below' : 'matches'} ${then}`
      : `${negated ? 'fails to rule' : 'rules'} out a drop of ${formatGap(on, margin)} from ${then}`
  try {
    requireSuspense(Math.min(...strata.map(([now]) => now.n)), ends, asked, LARGEST_TESTED_N)
    return false
  } catch (error) {
    return messageOf(error)
  }
}

function describeResult({ holds, overall, p, fallen }: Regression, demand: BaselineDemand): string {
  const { on, margin } = demand
  const loss = worstLoss(on, overall)
  const change = goodSign(on) > 0 ? 'drop' : 'rise'
  const figures = formatDifference(on, overall.difference, overall.interval)
  if (margin !== undefined) {
    return `${figures}. A ${change} of ${formatGap(on, margin)} is ${loss < margin ? '' : 'not '}ruled out.`
  }
  const verdict = !holds
    ? fallen.length > 0
      ? ''
      : ' A significant regression.'
    : ` No significant regression${loss > 0 ? `, but it could have missed a ${change} of up to ${formatGap(on, loss)}` : `, and no room to have missed a ${change}`}.`
  return `${figures}, one-sided ${pValue(p)}.${verdict}`
}
