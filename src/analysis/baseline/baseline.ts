import type { On } from '../../data/metrics.ts'
import { MEASURES, RATES } from '../../data/metrics.ts'
import type { TrialFigures } from '../../data/record.ts'
import { countOf } from '../../stats/difference.ts'
import { type Moments, momentsOf } from '../../stats/means.ts'
import type { ArmSummary } from '../summary/arm.ts'
import { rateOf } from '../summary/estimates.ts'
import { formatValue, isRate, keyOf, valuesOf } from '../summary/quantity.ts'

/** What one arm did on one task, in a run that the user accepted. */
export interface Baseline {
  experiment: string
  arm: string
  task: string
  scripted: boolean
  /** The start of the grade fingerprint. Null where there were no hidden tests. */
  gradedBy: string | null
  /** The start of each trial's id, so that a trial is never tested against itself. */
  trials: string
  rates: Record<string, { count: number; n: number }>
  measures: Record<string, Moments>
}

/** The baselines of one experiment file, and what Vitest allows to be done to them. */
export interface BaselineFile {
  /** The file's path from the project root. */
  shown: string
  /** As for snapshots: `all` under `-u`, `none` in CI, and otherwise `new`. */
  update: 'all' | 'new' | 'none'
  baselines: Baseline[]
  /** Why it can't be read. */
  problem: string | null
}

export const shortTrialId = ({ id }: TrialFigures) => id.slice(0, 8)
export const shortHash = (hash: string | null) => hash?.slice(0, 16) ?? null

/** Another model or rubric gives another rate, whatever the judge is named. */
export const rateKeyOf = (on: On) =>
  typeof on === 'object' && on.judged ? `${on.name} by judge ${on.judged}` : keyOf(on)

export function baselineOf(
  experiment: string,
  arm: ArmSummary,
  task: string,
  trials: TrialFigures[],
): Baseline {
  const all: On[] = [...RATES, ...MEASURES, ...(arm.metrics ?? [])]
  const rates = all.filter(isRate).flatMap((on) => {
    const { count, n } = rateOf(valuesOf(trials, { on }))
    return n > 0 ? [[rateKeyOf(on), { count, n }]] : []
  })
  const measures = all
    .filter((on) => !isRate(on))
    .flatMap((on) => {
      const { n, mean, sd } = momentsOf(valuesOf(trials, { on }))
      // Enough digits that a cost which never varies is stored as it is.
      const [centre, spread] = [mean.toPrecision(12), sd.toPrecision(6)].map(Number)
      return n === trials.length ? [[keyOf(on), { n, mean: centre, sd: spread }]] : []
    })
  return {
    experiment,
    arm: arm.name,
    task,
    scripted: arm.scripted,
    gradedBy: shortHash(arm.tasks.find(({ name }) => name === task)?.gradedBy ?? null),
    trials: trials.map(shortTrialId).join(' '),
    rates: Object.fromEntries(rates),
    measures: Object.fromEntries(measures),
  }
}

export function figureOf(baseline: Baseline, on: On): Moments | undefined {
  if (!isRate(on)) return baseline.measures[keyOf(on)]
  const rate = baseline.rates[rateKeyOf(on)]
  return rate && { n: rate.n, mean: rate.count / rate.n, sd: 0 }
}

export function describeFigure(on: On, tasks: Moments[]): string {
  const n = tasks.reduce((sum, task) => sum + task.n, 0)
  if (isRate(on)) return `${tasks.reduce((sum, task) => sum + countOf(task), 0)}/${n}`
  return formatValue(on, tasks.reduce((sum, task) => sum + task.n * task.mean, 0) / n)
}
