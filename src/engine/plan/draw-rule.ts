import { keyOf } from '../../analysis/summary/quantity.ts'
import { SetupError } from '../../base/errors.ts'
import { hashData } from '../../base/hash.ts'
import type { PlannedComparison } from '../../data/comparison.ts'
import type { On } from '../../data/metrics.ts'
import type { ArmProfile } from '../../data/profile.ts'
import type { ContestSettings, Margins } from '../../stats/suite/contest.ts'
import { safetyLimit } from '../../stats/suite/contest.ts'
import type { TrialRequest } from './sample-requests.ts'

/** What a gate will ask of the first arm against the second. With no margin, it asks for a win. */
export interface GateQuestion {
  arms: [string, string]
  on?: On
  withinMs?: number
  margin?: number
}

/** A comparison that draws its tasks, or a race. */
export interface DrawRule {
  /** The variants, and last the control. */
  arms: ArmProfile[]
  /** One for each variant. */
  comparisons: PlannedComparison[]
  settings: Omit<ContestSettings, 'seed' | 'history'> & { maxPairs: number }
}

export function drawRuleOf(
  all: ArmProfile[],
  planned: PlannedComparison[],
  questions: GateQuestion[],
): DrawRule | undefined {
  const comparisons = planned.filter(({ detect }) => detect)
  const [first] = comparisons
  if (!first?.detect) return undefined
  const { detect, variants, limitN = Infinity } = first
  const names = [...comparisons.map(({ arms }) => arms[0]), first.arms[1]]
  const arms = names.flatMap((name) => all.filter((arm) => arm.name === name))
  const varying = arms.find(({ prompts }) => prompts?.some((texts) => new Set(texts).size > 1))
  if (varying) {
    throw new SetupError(
      `Arm "${varying.name}": its prompt changes with the trial's number, and drawn trials of a task must be alike. Give one text a task, or use a fixed n.`,
    )
  }
  const tasks = arms[0]?.cells.length ?? 0
  const margins = variants ? {} : marginsOf(first, questions)
  const maxPairs = Math.min(limitN * tasks, safetyLimit(detect, margins))
  return { arms, comparisons, settings: { tasks, detect, variants, margins, maxPairs } }
}

function marginsOf(comparison: PlannedComparison, all: GateQuestion[]): Margins {
  const { arms, on, withinMs, margin: own } = comparison
  const questions = all.filter((one) => one.arms.every((name) => arms.includes(name)))
  const deciding = questions.filter(
    (one) => one.margin && keyOf(one.on ?? '') === keyOf(on) && one.withinMs === withinMs,
  )
  const [loss, gain] = arms.map((name) => {
    const asked = deciding.filter((one) => one.arms[0] === name).map(({ margin }) => margin)
    const given = [own, ...asked].flatMap((margin) => margin ?? [])
    return given.length > 0 ? Math.min(...given) : undefined
  })
  const suffice = deciding.length > 0 && !own && questions.every(({ margin }) => margin)
  return { loss, gain, suffice }
}

/**
 * Gives drawn arms samples of their own. The two sides of a comparison are reused together or not
 * at all. A race's variants each go with the control.
 */
export function withDraws(requests: TrialRequest[], rule: DrawRule | undefined): TrialRequest[] {
  const names = rule?.arms.map(({ name }) => name) ?? []
  const partners = rule?.settings.variants ? names.slice(-1) : names
  return requests.map((request) => {
    if (!names.includes(request.arm)) return request
    const beside = requests.filter(
      ({ arm, task }) => task === request.task && partners.includes(arm),
    )
    return {
      ...request,
      drawnWith: hashData(beside.map(({ fingerprint }) => fingerprint).sort()),
      opaque: [request, ...beside].some(({ opaque }) => opaque),
    }
  })
}
