import type { RateName } from '../record.ts'
import { wilson } from '../stats/wilson.ts'
import type { ArmSummary } from './summary.ts'
import { describeRate, errorCount, plural } from './wording.ts'

export interface RateBounds {
  /** From 0 to 1. */
  atLeast?: number
  atMost?: number
  /** `observed`, the default, tests the rate itself. `bound` tests its whole 95% interval. */
  by?: 'observed' | 'bound'
}

export type RateVerdict =
  /** The gate fails whether or not it is negated. */
  | { kind: 'undecidable'; message: string }
  | { kind: 'decided'; passes: boolean; message: string; warning: string | null }

const LARGEST_N = 100_000
// 0.1 + 0.2 is meant as 3 in 10.
const SLACK = 1e-12

export function judgeRate(
  arm: ArmSummary,
  name: RateName,
  bounds: RateBounds,
  negated: boolean,
): RateVerdict {
  const rate = arm.rates[name]
  const { count, n } = rate
  const { atLeast = 0, atMost = 1, by = 'observed' } = bounds
  const demand = describeDemand(bounds, negated)
  const undecidable = (message: string) => ({ kind: 'undecidable', message }) as const
  const passes = (k: number, size: number) => {
    const [low, high] = by === 'bound' ? wilson(k, size) : [k / size, k / size]
    return (low >= atLeast - SLACK && high <= atMost + SLACK) !== negated
  }

  if (n === 0)
    return undecidable(`Arm "${arm.name}" has no data on ${name}. ${whyNoData(arm, name)}`)
  const possible = Array.from({ length: n + 1 }, (_, k) => passes(k, n))
  if (possible.every(Boolean)) {
    return undecidable(
      `This gate could never fail: at n = ${n}, any result of arm "${arm.name}" gives ${name} ${demand}. Tighten it.`,
    )
  }
  if (!possible.includes(true)) {
    const needed = smallestN(n, (size) => {
      const middle = (size * (atLeast + atMost)) / 2
      return [0, size, Math.floor(middle), Math.ceil(middle)].some((k) => passes(k, size))
    })
    const fix = needed ? `It needs n = ${needed}.` : 'No n is enough. Loosen it.'
    return undecidable(
      `This gate could never pass: at n = ${n}, no result of arm "${arm.name}" gives ${name} ${demand}. ${fix}`,
    )
  }

  const lost = errorCount(arm)
  const fragile = passes(count, n) && !(passes(count, n + lost) && passes(count + lost, n + lost))
  return {
    kind: 'decided',
    passes: passes(count, n),
    message: `Arm "${arm.name}"${arm.scripted ? ' (scripted model)' : ''}: ${name} is ${describeRate(rate)}; wanted ${demand}.`,
    warning: fragile
      ? `It would fail if the ${plural(lost, 'discarded attempt')} of arm "${arm.name}" counted against it.`
      : null,
  }
}

function describeDemand({ atLeast, atMost, by }: RateBounds, negated: boolean): string {
  const exact = (share: number) => `${Number((share * 100).toPrecision(10))}%`
  const parts = [
    atLeast !== undefined && `at least ${exact(atLeast)}`,
    atMost !== undefined && `at most ${exact(atMost)}`,
  ]
  const demand = parts.filter(Boolean).join(' and ')
  return `${negated ? 'not ' : ''}${demand}${by === 'bound' ? ' over its whole interval' : ''}`
}

function whyNoData(arm: ArmSummary, name: RateName): string {
  if (!arm.tasks.some(({ hasTests }) => hasTests)) {
    return 'Its task has no hidden tests: add some, or gate on "completed".'
  }
  return name.startsWith('false') ? 'No trial made a claim.' : 'No trial counted.'
}

function smallestN(above: number, works: (n: number) => boolean): number | undefined {
  for (let n = above + 1; n <= LARGEST_N; n++) if (works(n)) return n
  return undefined
}
