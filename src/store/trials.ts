import type { Selectable } from 'kysely'
import type { State, TrialFigures } from '../data/record.ts'
import type { StoredScore } from '../parts/scorer/scorer.ts'
import { getBlob, getFile } from './blobs.ts'
import {
  currentGrade,
  figuresFromRows,
  mainAttempt,
  scorersOf,
  scoresOf,
  type TrialRows,
} from './figures.ts'
import type { Database, GradeCaveat, Tables } from './tables.ts'
import {
  type AgentWork,
  type GradeDetails,
  gradeDetails,
  storedWork,
  transcriptOf,
} from './work.ts'

export type CellRow = Selectable<Tables['cells']>

/** A trial's result under one version of the hidden tests. */
export interface GradeVersion {
  /** The grade fingerprint. */
  gradedBy: string
  passed: number
  total: number
  failed: string[]
}

/** A trial's figures, and the means to load its bulky parts one trial at a time. */
export interface StoredTrial {
  figures: TrialFigures
  /** The run in which its agent ran. */
  runId: number
  /** How long that attempt took, with its sandbox and its grading. Null while it runs. */
  wallMs: number | null
  gradeCaveat: GradeCaveat | null
  bytes(part: 'spec' | 'prompt' | 'reply' | 'diff' | 'answer'): Promise<Buffer | null>
  grade(): Promise<GradeDetails | null>
  /** By the scorer's name. */
  scores(): Record<string, StoredScore>
  /** All that it has had, oldest first. */
  grades(): GradeVersion[]
  /** Null where its agent has not ended. */
  work(): Promise<AgentWork | null>
  transcript(): ReturnType<typeof transcriptOf>
  /** Of all its attempts, which count from 1. */
  states(): Promise<{ attempt: number; state: State; at: string }[]>
}

/** A cell's trials that have been started, or the one of that number. */
export async function readTrials(
  db: Database,
  cell: CellRow,
  number?: number,
): Promise<StoredTrial[]> {
  const links = db
    .selectFrom('cell_trials')
    .innerJoin('trials', 'trials.id', 'cell_trials.trial_id')
    .where('cell_id', '=', cell.id)
    .where('sample_id', '=', cell.sample_id)
    .$if(number !== undefined, (query) => query.where('trials.number', '=', number ?? 0))
  const ids = links.select('trial_id')
  const of = (table: 'attempts' | 'outcomes' | 'grades' | 'scores') =>
    db.selectFrom(table).selectAll().where('trial_id', 'in', ids)
  const attempts = byTrial<Tables['attempts']>(await of('attempts').orderBy('id').execute())
  const outcomes = byTrial<Tables['outcomes']>(await of('outcomes').execute())
  const grades = byTrial<Tables['grades']>(await of('grades').orderBy('attempt_id').execute())
  const scorers = scorersOf(cell)
  const scores = byTrial<Tables['scores']>(
    scorers.length > 0 ? await of('scores').where('fingerprint', 'in', scorers).execute() : [],
  )
  const trials = await links
    .leftJoin('rewrites', 'rewrites.id', 'trials.rewrite_id')
    .selectAll('trials')
    .select(['reused', 'own', 'text as rewrite', 'ms as rewrite_ms'])
    .orderBy('trials.number')
    .execute()
  return trials
    .filter(({ id }) => attempts.has(id))
    .map((trial) =>
      storedTrial(db, {
        trial,
        cell,
        attempts: attempts.get(trial.id) ?? [],
        outcome: outcomes.get(trial.id)?.[0],
        grades: grades.get(trial.id) ?? [],
        scores: scores.get(trial.id) ?? [],
      }),
    )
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
  const { id: attemptId, run_id, started_at, ended_at } = mainAttempt(rows)
  return {
    figures: figuresFromRows(rows),
    runId: run_id,
    wallMs: ended_at ? Date.parse(ended_at) - Date.parse(started_at) : null,
    gradeCaveat: currentGrade(rows)?.caveat ?? null,
    scores: () => scoresOf(rows),
    async bytes(part) {
      const {
        trial: { spec, prompt, rewrite, sent },
        outcome,
        cell,
      } = rows
      if (part === 'answer' && cell.answer)
        return outcome?.workspace ? getFile(db, outcome.workspace, cell.answer) : null
      const hash = { ...outcome, spec, prompt: sent ?? rewrite ?? prompt, answer: outcome?.reply }[
        part
      ]
      return hash ? getBlob(db, hash) : null
    },
    async grade() {
      const grade = currentGrade(rows)
      return grade ? gradeDetails(db, grade.details) : null
    },
    grades: () =>
      rows.grades.map(({ fingerprint, passed, total, failed }) => ({
        gradedBy: fingerprint,
        passed,
        total,
        failed: JSON.parse(failed),
      })),
    work: async () => (rows.outcome ? storedWork(db, rows.trial.id) : null),
    transcript: () => transcriptOf(db, attemptId),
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
