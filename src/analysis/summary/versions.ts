import type { Rate } from '../../data/metrics.ts'
import { shareOfRate } from '../../data/metrics.ts'
import type { Interval } from '../../stats/arguments.ts'
import { newcombe } from '../../stats/rates.ts'
import type { ArmSummary } from './arm.ts'

/** In watch mode, an arm against what it was before the last edit that changed it. */
export interface Change {
  arm: string
  on: 'succeeded' | 'completed'
  before: Version
  now: Version
  /** The trials are the same ones, under other hidden tests. */
  regraded: boolean
  /** Now less before. It has no interval unless the two share no trial and no task is mixed in. */
  difference: number
  interval: Interval | null
}

interface Version {
  rate: Rate
  agentMs: number | null
  preview: boolean
}

/** `shared` is how many of their trials the two versions have in common. */
export function changeOf(now: ArmSummary, before: ArmSummary, shared: number): Change[] {
  const on = now.rates.succeeded.n > 0 && before.rates.succeeded.n > 0 ? 'succeeded' : 'completed'
  const [a, b] = [now, before].map(({ rates, measures, preview }) => ({
    rate: rates[on],
    agentMs: measures.agentMs.all.mean,
    preview: Boolean(preview),
  })) as [Version, Version]
  if (a.rate.n === 0 || b.rate.n === 0) return []
  const independent = shared === 0 && now.tasks.length === 1 && before.tasks.length === 1
  return [
    {
      arm: now.name,
      on,
      before: b,
      now: a,
      regraded: shared === now.counted && shared === before.counted,
      difference: shareOfRate(a.rate) - shareOfRate(b.rate),
      interval: independent ? newcombe(a.rate.count, a.rate.n, b.rate.count, b.rate.n) : null,
    },
  ]
}
