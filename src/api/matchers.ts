import { inspect } from 'node:util'
import { expect } from 'vitest'
import { suggest } from '../input/suggest.ts'
import { RATES, type RateName } from '../record.ts'
import { judgeRate, type RateBounds } from '../summary/rate-gate.ts'
import { Evidence, entryOf } from './arm.ts'

declare global {
  // Vitest 4 and 5 give `Matchers` different type parameters, but both build on this.
  namespace Chai {
    interface Assertion {
      /** Holds an arm's rate, or that of each arm of a group, within bounds. Only in a gate. */
      toHaveRate(rate: RateName, bounds: RateBounds): void
    }
  }
}

expect.extend({
  toHaveRate(received: unknown, rate: RateName, bounds: RateBounds) {
    const evidence: Evidence = Evidence.required
    const arms = [received].flat().map(entryOf)
    if (arms.length === 0 || !arms.every((arm) => arm !== undefined)) {
      evidence.refuse(`toHaveRate takes what trial() returned, not ${inspect(received)}.`)
    }
    const misuse = misuseOf(rate, bounds)
    if (misuse) evidence.refuse(`toHaveRate: ${misuse}`)

    const negated = Boolean(this.isNot)
    const verdicts = arms.map((arm) => {
      const verdict = judgeRate(evidence.summaryOf(arm), rate, bounds, negated)
      return verdict.kind === 'decided' ? verdict : evidence.refuse(verdict.message)
    })
    evidence.findings.push(...verdicts.map(({ message }) => message))
    evidence.warnings.push(...verdicts.flatMap(({ warning }) => warning ?? []))
    const failed = verdicts.filter(({ passes }) => !passes)
    return {
      // Negation is already in the verdicts, and Vitest is about to apply it again.
      pass: (failed.length === 0) !== negated,
      message: () => failed.map(({ message }) => message).join('\n'),
    }
  },
})

function misuseOf(rate: RateName, bounds: RateBounds | undefined): string | undefined {
  if (!RATES.includes(rate)) return `there is no rate "${rate}". ${suggest(String(rate), RATES)}`
  const keys = ['atLeast', 'atMost', 'by']
  const { atLeast, atMost, by = 'observed' } = bounds ?? {}
  const unknown = Object.keys(bounds ?? {}).find((key) => !keys.includes(key))
  if (unknown) return `unknown option "${unknown}". ${suggest(unknown, keys)}`
  const given = [atLeast, atMost].filter((bound) => bound !== undefined)
  if (given.length === 0) return 'give { atLeast }, { atMost } or both.'
  for (const bound of given) {
    if (typeof bound === 'number' && bound >= 0 && bound <= 1) continue
    return `${inspect(bound)} is not a rate. Give a number from 0 to 1, such as 0.8 for 80%.`
  }
  if ((atLeast ?? 0) > (atMost ?? 1)) return 'atLeast is above atMost. Swap them.'
  const ways = ['observed', 'bound']
  return ways.includes(by) ? undefined : `"by" is ${inspect(by)}. ${suggest(String(by), ways)}`
}
