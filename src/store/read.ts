import type { Selectable } from 'kysely'
import type { Grade } from '../grader/grade.ts'
import type { GateResult, State, TranscriptEvent, TrialFigures } from '../record.ts'
import { getBlob } from './blobs.ts'
import { currentGrade, figuresOf, mainAttempt, type TrialRows } from './figures.ts'
import type { ArmDescription } from './runs.ts'
import type { Database, Tables } from './tables.ts'

/** A trial's figures, and the means to load its bulky parts one trial at a time. */
export interface StoredTrial {
  figures: TrialFigures
  bytes(part: 'spec' | 'prompt' | 'reply' | 'diff'): Promise<Buffer | null>
  grade(): Promise<Pick<Grade, 'results' | 'problem' | 'output'> | null>
  transcript(): Promise<(TranscriptEvent & { atMs: number })[]>
  /** Of all its attempts, which count from 1. */
  states(): Promise<{ attempt: number; state: State; at: string }[]>
}

export interface StoredArm extends ArmDescription {
  name: string
  tasks: { name: string; n: number; hasTests: boolean }[]
  /** Those that have been started. */
  trials: StoredTrial[]
}

export interface StoredRun {
  id: string
  startedAt: string
  endedAt: string | null
  complete: boolean
  experiments: {
    name: string
    file: string
    seed: number
    gates: GateResult[]
    arms: StoredArm[]
  }[]
}

export async function readLatestRun(db: Database): Promise<StoredRun | undefined> {
  const latest = db.selectFrom('runs').selectAll().orderBy('id', 'desc').limit(1)
  const run = await latest.executeTakeFirst()
  if (!run) return undefined
  const ofRun = db.selectFrom('experiments').selectAll().where('run_id', '=', run.id)
  const experiments: StoredRun['experiments'] = []
  // Not in the order in which they ran, since Vitest changes that from run to run.
  for (const { id, name, file, seed, gates } of await ofRun
    .orderBy('file')
    .orderBy('id')
    .execute()) {
    const ofExperiment = db.selectFrom('arms').select('id').where('experiment_id', '=', id)
    const arms: StoredArm[] = []
    for (const arm of await ofExperiment.orderBy('id').execute())
      arms.push(await readArm(db, arm.id))
    experiments.push({ name, file, seed, gates: JSON.parse(gates) as GateResult[], arms })
  }
  const { uuid: id, started_at: startedAt, ended_at: endedAt } = run
  return { id, startedAt, endedAt, complete: run.complete === 1, experiments }
}

export async function readArm(db: Database, id: number): Promise<StoredArm> {
  const arm = await db.selectFrom('arms').selectAll().where('id', '=', id).executeTakeFirstOrThrow()
  const ofArm = db.selectFrom('cells').selectAll().where('arm_id', '=', id)
  const cells = await ofArm.orderBy('id').execute()
  const rows: TrialRows[][] = []
  for (const cell of cells) rows.push(await rowsOf(db, cell))
  return {
    name: arm.name,
    ...(JSON.parse(arm.description) as ArmDescription),
    tasks: cells.map((cell) => ({
      name: cell.task,
      n: cell.n,
      hasTests: cell.grade_fingerprint !== null,
    })),
    trials: rows.flat().map((trial) => storedTrial(db, trial)),
  }
}

async function rowsOf(db: Database, cell: Selectable<Tables['cells']>): Promise<TrialRows[]> {
  const links = db.selectFrom('cell_trials').where('cell_id', '=', cell.id)
  const ids = links.select('trial_id')
  const of = (table: 'attempts' | 'outcomes' | 'grades') =>
    db.selectFrom(table).selectAll().where('trial_id', 'in', ids)
  const attempts = byTrial<Tables['attempts']>(await of('attempts').orderBy('id').execute())
  const outcomes = byTrial<Tables['outcomes']>(await of('outcomes').execute())
  const grades = byTrial<Tables['grades']>(await of('grades').orderBy('attempt_id').execute())
  const trials = await links
    .innerJoin('trials', 'trials.id', 'cell_trials.trial_id')
    .selectAll('trials')
    .select('reused')
    .orderBy('number')
    .execute()
  return trials
    .map((trial) => ({
      trial,
      cell,
      attempts: attempts.get(trial.id) ?? [],
      outcome: outcomes.get(trial.id)?.[0],
      grades: grades.get(trial.id) ?? [],
    }))
    .filter((rows) => rows.attempts.length > 0)
}

function byTrial<Table>(rows: { trial_id: number }[]): Map<number, Selectable<Table>[]> {
  const groups = new Map<number, Selectable<Table>[]>()
  for (const row of rows) {
    groups.set(row.trial_id, [...(groups.get(row.trial_id) ?? []), row as Selectable<Table>])
  }
  return groups
}

function storedTrial(db: Database, rows: TrialRows): StoredTrial {
  const attemptIds = rows.attempts.map(({ id }) => id)
  return {
    figures: figuresOf(rows),
    async bytes(part) {
      const hash = part === 'spec' || part === 'prompt' ? rows.trial[part] : rows.outcome?.[part]
      return hash ? getBlob(db, hash) : null
    },
    async grade() {
      const grade = currentGrade(rows)
      return grade ? JSON.parse((await getBlob(db, grade.details)).toString()) : null
    },
    async transcript() {
      const events = await db
        .selectFrom('transcript_events')
        .select('event')
        .where('attempt_id', '=', mainAttempt(rows).id)
        .orderBy('id')
        .execute()
      return events.map(({ event }) => JSON.parse(event))
    },
    async states() {
      const changes = db.selectFrom('state_changes').where('attempt_id', 'in', attemptIds)
      return (await changes.selectAll().orderBy('id').execute()).map((change) => ({
        attempt: attemptIds.indexOf(change.attempt_id) + 1,
        state: change.state,
        at: change.at,
      }))
    },
  }
}
