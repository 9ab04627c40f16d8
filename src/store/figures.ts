import type { Selectable } from 'kysely'
import { hashBytes } from '../base/hash.ts'
import { judgementOf } from '../data/judge.ts'
import {
  type Conditions,
  type Conduct,
  type DiscardedAttempt,
  NOTHING_KNOWN,
  type Spend,
  type TrialFigures,
  totalKnown,
} from '../data/record.ts'
import { checkFields } from '../parts/scorer/checks.ts'
import type { StoredScore } from '../parts/scorer/scorer.ts'
import type { Tables } from './tables.ts'

const NO_DIFF = hashBytes('')

/** All that is stored of one trial, as one cell sees it. */
export interface TrialRows {
  trial: Selectable<Tables['trials']> & {
    reused: number
    own: string | null
    weight: number | null
    rewrite: string | null
    rewrite_ms: number | null
  }
  cell: Selectable<Tables['cells']>
  /** The trial's attempts, oldest first. There is at least one. */
  attempts: Selectable<Tables['attempts']>[]
  outcome: Selectable<Tables['outcomes']> | undefined
  /** The trial's grades, oldest first. */
  grades: Selectable<Tables['grades']>[]
  /** One for each of the cell's scorers that has scored it. */
  scores: Selectable<Tables['scores']>[]
}

export const scorersOf = ({ scored_by }: TrialRows['cell']) => scored_by?.split(' ') ?? []

/** By the scorer's name, in the order of the cell's scorers. */
export function scoresOf({ cell, scores }: TrialRows): Record<string, StoredScore> {
  const results = scorersOf(cell).map(
    (wanted) => scores.find((row) => row.fingerprint === wanted)?.result,
  )
  return Object.assign({}, ...results.map((result) => JSON.parse(result ?? '{}')))
}

export function currentGrade({ grades, cell }: TrialRows) {
  return grades.find(({ fingerprint }) => fingerprint === cell.grade_fingerprint)
}

/** The attempt that ran the trial's agent, or else the last that tried to. */
export function mainAttempt({ attempts, outcome }: TrialRows) {
  const paid = attempts.find(({ id }) => id === outcome?.attempt_id)
  return paid ?? (attempts.at(-1) as TrialRows['attempts'][number])
}

export function figuresFromRows(rows: TrialRows, conduct: Conduct): TrialFigures {
  const { trial, cell, attempts, outcome, grades } = rows
  const scores = scoresOf(rows)
  const verdicts = Object.values(scores).flatMap(({ verdict }) => verdict ?? [])
  const grade = currentGrade(rows)
  const judged = (grade || !cell.grade_fingerprint) && rows.scores.length === scorersOf(cell).length
  const counted = judged ? outcome : undefined
  const discarded = attempts.flatMap(discardedAttempt)
  const gradeMs = counted && grade ? (grades[0]?.grade_ms ?? null) : null
  return {
    id: trial.uuid,
    number: trial.number,
    task: cell.task,
    ...(trial.weight !== null && { weight: trial.weight }),
    reused: trial.reused === 1,
    // Grading again for changed tests is no new try at the trial.
    attempts: attempts.filter(({ step, error }) => step !== 'regrade' || error).length,
    ...(counted
      ? { termination: counted.termination, detail: JSON.parse(counted.detail) as string | null }
      : uncounted(rows)),
    testsPassed: counted && grade ? grade.passed === grade.total : null,
    tests: counted && grade ? { passed: grade.passed, total: grade.total } : null,
    claim: outcome?.claim ?? null,
    changed: outcome?.diff && !outcome.snapshot ? outcome.diff !== NO_DIFF : null,
    ...conduct,
    ...checkFields(scores),
    scores: Object.fromEntries([
      ...Object.values(scores).flatMap(({ values }) => Object.entries(values)),
      ...verdicts.map(({ judge }) => [judge, judgementOf(verdicts, judge)]),
    ]),
    verdicts,
    own: JSON.parse(trial.own ?? '{}'),
    startedAt: mainAttempt(rows).started_at,
    agentMs: outcome?.agent_ms ?? null,
    transformMs: trial.rewrite_ms ?? (outcome ? 0 : null),
    gradeMs,
    netMs: counted ? (trial.rewrite_ms ?? 0) + counted.agent_ms + (gradeMs ?? 0) : null,
    ...spendOf(rows),
    agentVersion: null,
    sandboxReused: false,
    inputHash: null,
    viewpoint: null,
    concurrency: 1,
    worker: null,
    disturbances: [],
    ...(JSON.parse(mainAttempt(rows).conditions ?? '{}') as Partial<Conditions>),
    discarded,
  }
}

function uncounted({ attempts }: TrialRows): Pick<TrialFigures, 'termination' | 'detail'> {
  const last = attempts.at(-1)
  if (!last?.ended_at) return { termination: null, detail: null }
  const [failed] = discardedAttempt(last)
  if (failed) return { termination: failed.termination, detail: failed.message }
  return { termination: 'interrupted', detail: 'The run ended before it was graded again.' }
}

function parseSpend({ spend }: { spend: string | null }): Spend {
  return { ...NOTHING_KNOWN, ...(JSON.parse(spend ?? '{}') as Partial<Spend>) }
}

function discardedAttempt(attempt: TrialRows['attempts'][number]): DiscardedAttempt[] {
  if (!attempt.error) return []
  const message = JSON.parse(attempt.message ?? '""') as string
  return [
    { termination: attempt.error, message, startedAt: attempt.started_at, ...parseSpend(attempt) },
  ]
}

function spendOf(rows: TrialRows): Spend {
  const main = parseSpend(mainAttempt(rows))
  const all = rows.attempts.map(parseSpend)
  return {
    ...main,
    inputTokens: totalKnown(all, 'inputTokens'),
    outputTokens: totalKnown(all, 'outputTokens'),
    costUsd: totalKnown(all, 'costUsd'),
    providerRetries: all.reduce((sum, spend) => sum + spend.providerRetries, 0),
    spendIncomplete: all.some((spend) => spend.spendIncomplete),
  }
}
