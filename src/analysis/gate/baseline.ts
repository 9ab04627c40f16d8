import { messageOf } from '../../base/errors.ts'
import { plural, pValue } from '../../base/units.ts'
import { listNames, taskLabel } from '../../base/words.ts'
import type { TrialFigures } from '../../data/record.ts'
import { countOf, type Stratum } from '../../stats/difference.ts'
import { type Moments, momentsOf } from '../../stats/means.ts'
import {
  type Baseline,
  type BaselineFile,
  baselineOf,
  figureOf,
  shortTrialId,
} from '../baseline/baseline.ts'
import { type Regression, type RegressionTest, testRegression } from '../baseline/regression.ts'
import {
  formatDifference,
  formatGap,
  formatValue,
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

const UPDATE = 'Run it with -u, and commit the file.'

/** Changes `file.baselines` where Vitest allows an update. */
export function judgeBaseline(arm: Witness, demand: BaselineDemand, file: BaselineFile): Verdict {
  const { summary } = arm
  const { on, negated } = demand
  if (file.problem) throw new Undecidable(file.problem)
  requireFixedN(summary, 'a test against a baseline')
  for (const trials of arm.trials.values()) evidenceOn(summary, trials, demand)
  const written = record(arm, demand, file)
  const rows = rowsOf(arm, demand, file)
  const retested = rows.filter(({ fresh }) => valuesOf(fresh, demand).length > 0)
  const subject = `Arm ${labelOf(summary)}: ${keyOf(on)} is`
  const now = (some: Row[], part: 'fresh' | 'all') =>
    describe(
      on,
      some.map((row) => momentsOf(valuesOf(row[part], demand))),
    )
  const wrote = written && `Baseline written to ${file.shown}${written}.`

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
      warnings: useless ? [useless] : [],
    }
  }
  if (blind) throw new Undecidable(blind)

  const result = testRegression(strata, demand) as Regression
  const passes = result.holds !== negated
  const fell = result.fallen.map((index) => {
    const row = retested[index] as Row
    return `${taskLabel(row.task, arm.trials.keys())} (${now([row], 'fresh')}, from ${describe(on, [row.then])})`
  })
  const kept = rows.length - retested.length
  const parts = [
    `${subject} ${now(retested, 'fresh')}, against ${describe(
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
    warnings: [...(fragile ? [fragility(summary, lost)] : []), ...lowerBounds(summary, demand)],
  }
}

function strataFor(rows: Row[], read: (trials: TrialFigures[]) => number[]): Stratum[] {
  return rows.map(({ fresh, then }) => [momentsOf(read(fresh)), then])
}

const isOf =
  (arm: Witness, { experiment }: BaselineDemand) =>
  (baseline: Baseline) =>
    baseline.experiment === experiment && baseline.arm === arm.summary.name

/** Gives what to add to the news that it wrote, or false where it changed nothing. */
function record(arm: Witness, demand: BaselineDemand, file: BaselineFile): string | false {
  if (demand.negated || file.update === 'none') return false
  const old = file.baselines.filter(isOf(arm, demand))
  const current = [...arm.trials].map(([task, trials]) =>
    baselineOf(demand.experiment, arm.summary, task, trials),
  )
  if (file.update === 'new') {
    const missing = current.filter(({ task }) => !old.some((baseline) => baseline.task === task))
    if (missing.length > 0) file.baselines = [...file.baselines, ...missing]
    return (
      missing.length > 0 && `, which had none for ${listNames(missing.map(({ task }) => task))}`
    )
  }
  const text = (some: Baseline[]) => String(some.map((one) => JSON.stringify(one)).sort())
  if (text(old) === text(current)) return false
  file.baselines = [...file.baselines.filter((baseline) => !old.includes(baseline)), ...current]
  const before = old.flatMap((baseline) => figureOf(baseline, demand.on) ?? [])
  return before.length > 0 ? `, in place of ${describe(demand.on, before)}` : ' for the first time'
}

function rowsOf(arm: Witness, demand: BaselineDemand, file: BaselineFile): Row[] {
  const own = file.baselines.filter(isOf(arm, demand))
  return [...arm.trials].map(([task, all]) => {
    const baseline = own.find((one) => one.task === task)
    const current = baselineOf(demand.experiment, arm.summary, task, all)
    const refuse = (fault: string): never => {
      throw new Undecidable(
        `The baseline of arm "${arm.summary.name}" on ${task} ${fault} ${UPDATE}`,
      )
    }
    if (!baseline) return refuse(`is missing from ${file.shown}.`)
    if (baseline.gradedBy !== current.gradedBy) refuse('was graded by other tests than these.')
    if (baseline.scripted !== current.scripted) {
      refuse(`is of a ${baseline.scripted ? 'scripted' : 'real'} model, and these trials are not.`)
    }
    const then = figureOf(baseline, demand.on) ?? refuse(`has no ${keyOf(demand.on)}.`)
    const ids = new Set(baseline.trials.split(' '))
    return { task, all, then, fresh: all.filter((trial) => !ids.has(shortTrialId(trial))) }
  })
}

/** Why these sizes can't decide the gate, whatever the trials do. */
function blindness(strata: Stratum[], demand: BaselineDemand): string | false {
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
  const then = `a baseline of ${describe(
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

function describe(on: BaselineDemand['on'], tasks: Moments[]): string {
  const n = tasks.reduce((sum, task) => sum + task.n, 0)
  if (isRate(on)) return `${tasks.reduce((sum, task) => sum + countOf(task), 0)}/${n}`
  return formatValue(on, tasks.reduce((sum, task) => sum + task.n * task.mean, 0) / n)
}
