// What an experiment's judges cost, and how far they can be trusted.

import { sum } from 'simple-statistics'
import { type JudgeDescription, judgementOf } from '../../data/judge.ts'
import type { Rate } from '../../data/metrics.ts'
import { counts, type TrialFigures } from '../../data/record.ts'
import type { StoredArm } from '../../store/read.ts'
import { commonest, trialFiguresOf } from './arm.ts'
import { rateOf } from './estimates.ts'

/** How often a judge says what something else does, over the trials that have both. */
export interface Agreement extends Rate {
  /** The judge passes these, and the other fails them. */
  laxer: number
  stricter: number
  /** How often two that pass as many trials as these would agree by chance. */
  byChance: number
}

export interface JudgeSummary extends Omit<JudgeDescription, 'labels' | 'paid'> {
  /** Counted trials of the arms that have it. */
  trials: number
  /** Those of them that it gave no verdict on, and the commonest reason. */
  missing: number
  cause: string | null
  /** Dollars for these trials' verdicts. No agent's cost includes them. */
  costUsd: number | null
  /** Each is null where no trial has both verdicts. */
  withTests: Agreement | null
  /** The trials on which all repeats agree. */
  withItself: Rate | null
  withLabels: Agreement | null
  /** The user's labels that name none of these trials. */
  unusedLabels: number
}

export function judgesOf(arms: StoredArm[]): JudgeSummary[] {
  const all = new Map(arms.flatMap(({ judges = [] }) => judges.map((one) => [one.name, one])))
  return [...all.values()].map((judge) => {
    const own = arms.filter(({ judges }) => judges?.some(({ name }) => name === judge.name))
    return summarizeJudge(judge, own.flatMap(trialFiguresOf).filter(counts))
  })
}

function summarizeJudge(
  { name, model, scripted, labels = {} }: JudgeDescription,
  trials: TrialFigures[],
): JudgeSummary {
  const verdicts = trials.flatMap((trial) => trial.verdicts).filter(({ judge }) => judge === name)
  const costs = verdicts.flatMap(({ costUsd }) => costUsd ?? [])
  const judgement = (trial: TrialFigures, repeat = 1) => judgementOf(trial.verdicts, name, repeat)
  const against = (other: (trial: TrialFigures) => boolean | null | undefined) =>
    agreementOf(trials.map((trial) => [judgement(trial), other(trial) ?? null]))
  const repeats = [...new Set(verdicts.map(({ repeat }) => repeat))]
  const rounds = trials
    .map((trial) => repeats.flatMap((repeat) => judgement(trial, repeat) ?? []))
    .filter(({ length }) => length > 1)
  const ids = Object.keys(labels)
  return {
    name,
    model,
    scripted,
    trials: trials.length,
    missing: trials.filter((trial) => judgement(trial) === null).length,
    cause: commonest(verdicts.flatMap(({ passed, reason }) => (passed === null ? reason : []))),
    costUsd: costs.length > 0 ? sum(costs) : null,
    withTests: against(({ testsPassed }) => testsPassed),
    withItself:
      rounds.length > 0 ? rateOf(rounds.map((round) => Number(new Set(round).size === 1))) : null,
    withLabels: against(({ id }) => labels[ids.find((start) => id.startsWith(start)) ?? '']),
    unusedLabels: ids.filter((start) => !trials.some(({ id }) => id.startsWith(start))).length,
  }
}

function agreementOf(all: [judged: boolean | null, other: boolean | null][]): Agreement | null {
  const pairs = all.filter((pair) => !pair.includes(null))
  if (pairs.length === 0) return null
  const [judged = 0, other = 0] = [0, 1].map(
    (side) => pairs.filter((pair) => pair[side]).length / pairs.length,
  )
  return {
    ...rateOf(pairs.map(([a, b]) => Number(a === b))),
    laxer: pairs.filter(([a, b]) => a && !b).length,
    stricter: pairs.filter(([a, b]) => !a && b).length,
    byChance: judged * other + (1 - judged) * (1 - other),
  }
}
