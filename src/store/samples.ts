import { randomUUID } from 'node:crypto'
import { hashBytes } from '../base/hash.ts'
import { isSettled } from '../parts/scorer/scorer.ts'
import { putBlob } from './blobs.ts'
import type { Database, Step } from './tables.ts'
import { keepFirst } from './transact.ts'

const ROWS_PER_STATEMENT = 500

export interface Sample {
  id: number
  /** Its last use in the experiment that was asked about. A later use has a higher `cellId`. */
  holder?: { arm: string; task: string; cellId: number; runId: number }
}

/** What makes two samples interchangeable. */
export interface SampleKind {
  fingerprint: string
  /** Where its trials are drawn, a hash of what they are run against. */
  drawnWith?: string
}

/** The samples of one kind, newest first. */
export async function samplesOf(
  db: Database,
  { fingerprint, drawnWith }: SampleKind,
  experiment: { file: string; name: string },
): Promise<Sample[]> {
  const same = db
    .selectFrom('samples')
    .where('fingerprint', '=', fingerprint)
    .where('drawn_with', drawnWith ? '=' : 'is', drawnWith ?? null)
  const samples = await same.select('id').orderBy('id', 'desc').execute()
  const uses = await same
    .innerJoin('cells', 'cells.sample_id', 'samples.id')
    .innerJoin('arms', 'arms.id', 'cells.arm_id')
    .innerJoin('experiments', 'experiments.id', 'arms.experiment_id')
    .select(['cells.sample_id', 'arms.name as arm', 'cells.task', 'cells.id as cellId'])
    .select('run_id as runId')
    .where('experiments.file', '=', experiment.file)
    .where('experiments.name', '=', experiment.name)
    .orderBy('cells.id')
    .execute()
  const holders = new Map(uses.map(({ sample_id, ...holder }) => [sample_id, holder]))
  return samples.map(({ id }) => ({ id, holder: holders.get(id) }))
}

export async function newSample(db: Database, kind: SampleKind): Promise<number> {
  const row = { fingerprint: kind.fingerprint, drawn_with: kind.drawnWith }
  const insert = db.insertInto('samples').values(row).returning('id')
  return (await insert.executeTakeFirstOrThrow()).id
}

/** How many of a sample's trials are paid for. */
export async function finishedIn(db: Database, sampleId: number): Promise<number> {
  const finished = db.selectFrom('trials').innerJoin('outcomes', 'outcomes.trial_id', 'trials.id')
  const numbers = finished.select('number').distinct().where('sample_id', '=', sampleId)
  return (await numbers.execute()).length
}

export interface Enrolment {
  cellId: number
  sampleId: number
  gradeFingerprint: string | null
  scoredBy: string[]
  spec: string | null
  /** The prompt of each trial, in order. */
  prompts: string[]
  /** The numbers of finished trials that are yet this run's own work, having been merged into it. */
  fresh?: number[]
  /** For one trial that was drawn. Otherwise the numbers count from 1. */
  drawn?: { number: number; weight: number }
}

export interface EnrolledTrial {
  id: number
  number: number
  prompt: string
  /** What is left to do. Null where nothing is. */
  step: Step | null
  /** How long its agent took, where it has run. */
  agentMs: number | null
}

/** Gives a cell its trials: the sample's own where it has them for these prompts, else new ones. */
export async function enrol(db: Database, cell: Enrolment): Promise<EnrolledTrial[]> {
  const hashes = new Map([...new Set(cell.prompts)].map((prompt) => [prompt, hashBytes(prompt)]))
  for (const [prompt, hash] of hashes) await putBlob(db, prompt, hash)
  const spec = cell.spec === null ? null : await putBlob(db, cell.spec)
  const first = cell.drawn?.number ?? 1
  const rows = cell.prompts.map((prompt, index) => ({
    uuid: randomUUID(),
    sample_id: cell.sampleId,
    number: index + first,
    spec,
    prompt: hashes.get(prompt) as string,
  }))
  for (const batch of batches(rows)) {
    const insert = db.insertInto('trials').values(batch)
    await insert.onConflict(keepFirst).execute()
  }

  const stored = await db
    .selectFrom('trials')
    .leftJoin('outcomes', 'outcomes.trial_id', 'trials.id')
    .select(['trials.id', 'number', 'prompt', 'agent_ms'])
    .where('sample_id', '=', cell.sampleId)
    .orderBy('number')
    .execute()
  async function judgedBy(table: 'grades' | 'scores', wanted: string | null) {
    const ids = db.selectFrom('trials').select('id').where('sample_id', '=', cell.sampleId)
    const rows = await db
      .selectFrom(table)
      .select(['trial_id', 'fingerprint'])
      .$if(table === 'scores', (query) => query.select('result'))
      .where('trial_id', 'in', ids)
      .execute()
    const done = new Set(
      rows
        .filter(
          ({ fingerprint, result = '{}' }) =>
            fingerprint === wanted && isSettled(JSON.parse(result)),
        )
        .map((row) => row.trial_id),
    )
    return {
      ever: new Set(rows.map((row) => row.trial_id)),
      has: (id: number) => !wanted || done.has(id),
    }
  }
  const parts = [await judgedBy('grades', cell.gradeFingerprint)]
  for (const fingerprint of cell.scoredBy) parts.push(await judgedBy('scores', fingerprint))
  const stepOf = ({ id, agent_ms }: (typeof stored)[number]): Step | null => {
    if (agent_ms === null) return 'agent'
    if (parts.every(({ has }) => has(id))) return null
    return parts.some(({ ever }) => ever.has(id)) ? 'regrade' : 'grade'
  }
  const trials = stored
    .filter(({ number, prompt }) => rows[number - first]?.prompt === prompt)
    .map((trial) => ({
      id: trial.id,
      number: trial.number,
      prompt: cell.prompts[trial.number - first] as string,
      step: stepOf(trial),
      agentMs: trial.agent_ms,
    }))

  const fresh = new Set(cell.fresh)
  const links = trials.map(({ id, step, number }) => ({
    cell_id: cell.cellId,
    trial_id: id,
    reused: step === 'agent' || fresh.has(number) ? (0 as const) : (1 as const),
    weight: cell.drawn?.weight,
  }))
  for (const batch of batches(links))
    await db.insertInto('cell_trials').values(batch).onConflict(keepFirst).execute()
  return trials
}

/** A statement can take only so many values. */
export function* batches<Row>(rows: Row[]): Generator<Row[]> {
  for (let start = 0; start < rows.length; start += ROWS_PER_STATEMENT) {
    yield rows.slice(start, start + ROWS_PER_STATEMENT)
  }
}
