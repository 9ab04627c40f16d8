import type { Spend, TestResult } from '../data/record.ts'
import { totalKnown } from '../data/record.ts'
import type { TranscriptEvent } from '../data/transcript.ts'
import type { Grade } from '../parts/grader/grade.ts'
import { isSettled } from '../parts/scorer/scorer.ts'
import type { Outcome } from './attempts.ts'
import { getBlob, getTree } from './blobs.ts'
import type { Database } from './tables.ts'

export type AgentWork = Pick<Outcome, 'workspace' | 'snapshot' | 'claim' | 'reply'> & {
  /** The work was stored without times, modes and deletions. */
  older?: boolean
}

/** What the agent of a finished trial left. */
export async function storedWork(db: Database, trialId: number): Promise<AgentWork> {
  const query = db.selectFrom('outcomes').selectAll().where('trial_id', '=', trialId)
  const { workspace, snapshot, claim, reply, exact } = await query.executeTakeFirstOrThrow()
  return {
    workspace: workspace === null ? null : await getTree(db, workspace),
    reply: reply === null ? null : String(await getBlob(db, reply)),
    snapshot,
    claim,
    older: !exact,
  }
}

export async function transcriptOf(db: Database, attemptId: number) {
  const query = db
    .selectFrom('transcript_events')
    .select('event')
    .where('attempt_id', '=', attemptId)
  const events = await query.orderBy('id').execute()
  return events.map(({ event }): TranscriptEvent & { atMs: number } => JSON.parse(event))
}

/** What a finished trial's agent was asked, before anything was added, and what it did. */
export async function storedExchange(db: Database, trialId: number) {
  const { attempt_id, prompt, text, termination, diff, spend } = await db
    .selectFrom('trials')
    .innerJoin('outcomes', 'outcomes.trial_id', 'trials.id')
    .innerJoin('attempts', 'attempts.id', 'outcomes.attempt_id')
    .leftJoin('rewrites', 'rewrites.id', 'trials.rewrite_id')
    .select(['outcomes.attempt_id', 'prompt', 'text', 'termination', 'diff', 'attempts.spend'])
    .where('trials.id', '=', trialId)
    .executeTakeFirstOrThrow()
  return {
    prompt: String(await getBlob(db, text ?? prompt)),
    transcript: await transcriptOf(db, attempt_id),
    termination,
    diff: diff === null ? null : String(await getBlob(db, diff)),
    toolCalls: (JSON.parse(spend ?? '{}') as Partial<Spend>).toolCalls ?? null,
  }
}

export type GradeDetails = Pick<Grade, 'results' | 'problem' | 'output'>

export const gradeDetails = async (db: Database, hash: string): Promise<GradeDetails> =>
  JSON.parse(String(await getBlob(db, hash)))

/** A trial's grades under the fingerprints that `wanted` picks, oldest first. */
export async function storedGrades(
  db: Database,
  trialId: number,
  wanted: (fingerprint: string) => boolean,
): Promise<Grade[]> {
  const query = db.selectFrom('grades').selectAll().where('trial_id', '=', trialId)
  const rows = await query.orderBy('attempt_id').execute()
  const grades: Grade[] = []
  for (const { fingerprint, details, passed, total, grade_ms } of rows) {
    if (!wanted(fingerprint)) continue
    grades.push({
      ...(await gradeDetails(db, details)),
      passed: passed === total,
      gradeMs: grade_ms,
    })
  }
  return grades
}

interface Judgements {
  /** Absent where it has no grade under the fingerprint that was asked about. */
  testResults?: TestResult[]
  /** The fingerprints of all its settled scores. */
  scoredBy: string[]
}

export const NOTHING_JUDGED: Judgements = { scoredBy: [] }

export async function storedJudgements(
  db: Database,
  trialId: number,
  gradedBy?: string,
): Promise<Judgements> {
  const [grade] = await storedGrades(db, trialId, (fingerprint) => fingerprint === gradedBy)
  const scores = db.selectFrom('scores').selectAll().where('trial_id', '=', trialId)
  const scoredBy = (await scores.execute())
    .filter(({ result }) => isSettled(JSON.parse(result)))
    .map(({ fingerprint }) => fingerprint)
  return { testResults: grade?.results, scoredBy }
}

/** What a run's attempts at a trial have spent, on agents and on rewrites. Null where no agent told. */
export async function spentOn(db: Database, runId: number, trialId: number) {
  const attempts = db
    .selectFrom('attempts')
    .where('run_id', '=', runId)
    .where('trial_id', '=', trialId)
  const rewrites = db.selectFrom('rewrites').where('attempt_id', 'in', attempts.select('id'))
  const total = (rows: { spend: string | null }[]) =>
    totalKnown(
      rows.flatMap(({ spend }) => (spend ? JSON.parse(spend) : [])),
      'costUsd',
    )
  return {
    costUsd: total(await attempts.select('spend').execute()),
    rewriteUsd: total(await rewrites.select('spend').execute()) ?? 0,
  }
}

export async function trialUuid(db: Database, trialId: number): Promise<string> {
  const query = db.selectFrom('trials').select('uuid').where('id', '=', trialId)
  return (await query.executeTakeFirstOrThrow()).uuid
}
