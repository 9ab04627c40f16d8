import type { Contrast, PlannedComparison } from '../../data/comparison.ts'
import type { Metric, On } from '../../data/metrics.ts'
import type { ArmProfile } from '../../data/profile.ts'
import { ALPHA } from '../../stats/arguments.ts'
import type { Stratum } from '../../stats/difference.ts'
import type { Moments } from '../../stats/means.ts'
import type { BaselineFile } from '../baseline/baseline.ts'
import { shortHash } from '../baseline/baseline.ts'
import { matchingBaselines } from '../baseline/update.ts'
import { faultOfQuantity } from '../summary/quantity.ts'
import type { BaselineDemand } from './baseline.ts'
import { blindness } from './baseline.ts'
import { requireDrawnSuspense, requireMeanSuspense, requireRateSuspense } from './bounds.ts'
import type { RateDemand } from './demand.ts'
import { requireDrawable, requirePaired } from './drawn.ts'
import type { MatcherName } from './misuse.ts'
import { misuseOf } from './misuse.ts'
import { NO_TESTS, Undecidable } from './verdict.ts'
import type { VersusDemand } from './versus.ts'
import { contrastName, requireDifference, requireVersusSuspense } from './versus.ts'

// Finds the mistakes of a gate that no result could mend, before any trial is paid for.

/** One assertion of a gate, as it was written. */
export interface GateDemand {
  matcher: MatcherName
  on: unknown
  options: unknown
  negated: boolean
  arms: { experiment: string; name: string }[]
  /** For a matcher that compares. */
  contrasts: Contrast[]
}

/** What a gate did when it was called before its trials. */
export interface RehearsedGate {
  file: string
  experiment: string
  name: string
  /** A mistake in it must not stop the run. */
  advisory: boolean
  /** A mistake that showed in the call itself. */
  fault: string | undefined
  demands: GateDemand[]
  metrics: Metric[]
}

export interface Foresight {
  /** The arms of a demand, in its order. */
  arms: ArmProfile[]
  /** The user's and the scorers' rates and measures. */
  metrics: Metric[]
  /** Those of the arms' experiment. One that may end its arms early has figures of its own. */
  comparisons: PlannedComparison[]
  baselines(): BaselineFile
}

/** Why the assertion will fail whatever its trials do, if it will. */
export function foreseenFault(given: GateDemand, foresight: Foresight): string | undefined {
  const { matcher, options, negated } = given
  const { arms, metrics } = foresight
  const name = Object(given.on).name ?? given.on
  const on = metrics.find((metric) => metric.name === name) ?? given.on
  const demand = { ...Object(options), on, negated }
  const limits = arms.map(({ description }) => description.settings.limits.timeMs)
  const misuse = misuseOf(matcher, on, options, metrics) ?? faultOfQuantity(demand, limits)
  if (misuse) return `${matcher}: ${misuse}`
  try {
    for (const arm of arms) requireTests(arm, on as On)
    const { comparisons } = foresight
    const rulesOf = ({ name }: ArmProfile) => comparisons.filter(({ arms }) => arms.includes(name))
    const drawn = arms.find((arm) => rulesOf(arm).some(({ detect }) => detect))
    if (drawn) {
      requireDrawable(drawn.name, matcher, demand)
      for (const contrast of given.contrasts) requirePaired(contrast, comparisons)
      if (matcher === 'toHaveRate') requireDrawnSuspense(demand, drawn.name)
    }
    if (drawn || arms.flatMap(rulesOf).some(({ stopEarly }) => stopEarly)) return undefined
    if (matcher === 'toHaveMean') requireMeanSuspense(demand)
    if (matcher === 'toHaveRate') for (const arm of arms) foreseeRate(arm, demand)
    if (matcher === 'toMatchBaseline') foreseeBaselines(given, demand, foresight)
    for (const contrast of given.contrasts) foreseeVersus(contrast, arms, demand)
    return undefined
  } catch (error) {
    if (error instanceof Undecidable) return error.message
    throw error
  }
}

function requireTests({ name, cells }: ArmProfile, on: On): void {
  if ((on !== 'succeeded' && on !== 'testsPassed') || cells.some(({ graded }) => graded)) return
  throw new Undecidable(`Arm "${name}" has no data on ${on}. ${NO_TESTS}`)
}

function foreseeRate({ name, n, cells }: ArmProfile, demand: RateDemand): void {
  const tasks = demand.perTask ? 1 : cells.length
  requireRateSuspense(demand, name, n * tasks, tasks)
}

/** Only its size matters. */
const sampleOf = ({ n }: ArmProfile, mean = 1): Moments => ({ n, mean, sd: Number(n > 1) })

function foreseeVersus(contrast: Contrast, arms: ArmProfile[], demand: VersusDemand): void {
  const strata = contrast.pairs.flatMap((pair) => {
    const [a, b] = pair.map((name) => arms.find((arm) => arm.name === name)) as [
      ArmProfile,
      ArmProfile,
    ]
    const shared = a.cells.filter(({ task }) => b.cells.some((cell) => cell.task === task))
    return shared.map((_, index): Stratum => [sampleOf(a, index % 2), sampleOf(b, 0)])
  })
  // Arms that share no task are compared as wholes, which is left to the gate.
  if (strata.length === 0) return
  requireDifference(strata, demand, contrastName(contrast))
  requireVersusSuspense(strata, demand, contrastName(contrast))
}

function foreseeBaselines(
  given: GateDemand,
  demand: BaselineDemand,
  { arms, baselines }: Foresight,
) {
  const file = baselines()
  if (file.problem) throw new Undecidable(file.problem)
  const update = demand.negated ? 'none' : file.update
  if (update === 'all') return
  for (const [index, arm] of arms.entries()) {
    const current = arm.cells.map(({ task, graded }) => ({
      experiment: String(given.arms[index]?.experiment),
      arm: arm.name,
      task,
      scripted: arm.description.scripted,
      gradedBy: shortHash(graded?.by ?? null),
    }))
    const stored = matchingBaselines(current, demand.on, file, update === 'new')
    const strata = stored.map(({ figure }): Stratum => [sampleOf(arm), figure])
    const whole = { ...demand, alpha: ALPHA / arms.length }
    const blind = stored.length === current.length && blindness(strata, whole)
    if (blind) throw new Undecidable(blind)
  }
}
