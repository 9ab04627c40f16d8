import type { On } from '../../data/metrics.ts'
import type { Difference, Stratum } from '../../stats/difference.ts'
import { fisher } from '../../stats/fisher.ts'
import { differenceOf } from '../summary/contrast.ts'
import { goodSign, isRate, worstLoss } from '../summary/quantity.ts'

export interface RegressionTest {
  on: On
  /** The chance of failing an unchanged agent. */
  alpha: number
  /** Demands proof that any drop is smaller than this. */
  margin?: number
}

export interface Regression {
  holds: boolean
  overall: Difference
  /** One-sided, over all tasks. */
  p: number
  /** The tasks that fell by themselves, by their place among the strata. */
  fallen: number[]
}

// 3/3 against 0/3 gives exactly 0.05.
const SLACK = 1 + 1e-9

/** Each stratum is a task now, and in the baseline. Null where there are too few trials. */
export function testRegression(strata: Stratum[], test: RegressionTest): Regression | null {
  const { on, margin } = test
  const overall = differenceOf(strata, { on })
  if (!overall) return null
  const pOf = ({ pLower, pHigher }: Difference) => (goodSign(on) > 0 ? pLower : pHigher)
  // A mean can hide one task, so half of alpha goes to the tasks, if they are large enough to use it.
  const perTask = (test.alpha / 2 / strata.length) * SLACK
  const testable = ([now, then]: Stratum) =>
    isRate(on) ? fisher(0, now.n, then.n, then.n) <= 2 * perTask : now.n > 1 && then.n > 1
  const split = strata.length > 1 && strata.some(testable)
  const fallen = (split ? strata : []).flatMap((stratum, index) => {
    const own = differenceOf([stratum], { on })
    return own && pOf(own) <= perTask && -own.difference * goodSign(on) > (margin ?? 0) ? index : []
  })
  const p = pOf(overall)
  const sound =
    margin === undefined
      ? p > (split ? test.alpha / 2 : test.alpha) * SLACK
      : worstLoss(on, overall) < margin
  return { holds: sound && fallen.length === 0, overall, p, fallen }
}
