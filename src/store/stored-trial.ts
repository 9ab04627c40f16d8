import type { Conduct, State, TrialFigures } from '../data/record.ts'
import type { StoredScore } from '../parts/scorer/scorer.ts'
import { getBlob, getFile } from './blobs.ts'
import type { TrialRows } from './figures.ts'
import { currentGrade, figuresFromRows, mainAttempt, scoresOf } from './figures.ts'
import type { Database, GradeCaveat } from './tables.ts'
import type { AgentWork, GradeDetails } from './work.ts'
import { gradeDetails, storedWork, transcriptOf } from './work.ts'

/** A trial's result under one version of the hidden tests. */
export interface GradeVersion {
  /** The grade fingerprint. */
  gradedBy: string
  passed: number
  total: number
  failed: string[]
}

/** A trial's figures, and the means to load its bulky parts one trial at a time. */
export class StoredTrial {
  readonly figures: TrialFigures
  readonly #db: Database
  readonly #rows: TrialRows

  constructor(db: Database, rows: TrialRows, conduct: Conduct) {
    this.figures = figuresFromRows(rows, conduct)
    this.#db = db
    this.#rows = rows
  }

  /** The run in which its agent ran. */
  get runId(): number {
    return mainAttempt(this.#rows).run_id
  }

  /** How long that attempt took, with its sandbox and its grading. Null while it runs. */
  get wallMs(): number | null {
    const { started_at, ended_at } = mainAttempt(this.#rows)
    return ended_at ? Date.parse(ended_at) - Date.parse(started_at) : null
  }

  get gradeCaveat(): GradeCaveat | null {
    return currentGrade(this.#rows)?.caveat ?? null
  }

  async bytes(part: 'spec' | 'prompt' | 'reply' | 'diff' | 'answer'): Promise<Buffer | null> {
    const { trial, outcome, cell } = this.#rows
    if (part === 'answer' && cell.answer) {
      return outcome?.workspace ? getFile(this.#db, outcome.workspace, cell.answer) : null
    }
    const prompt = trial.sent ?? trial.rewrite ?? trial.prompt
    const hash = { ...outcome, spec: trial.spec, prompt, answer: outcome?.reply }[part]
    return hash ? getBlob(this.#db, hash) : null
  }

  async grade(): Promise<GradeDetails | null> {
    const grade = currentGrade(this.#rows)
    return grade ? gradeDetails(this.#db, grade.details) : null
  }

  /** Every grade that it has had, oldest first. */
  grades(): GradeVersion[] {
    return this.#rows.grades.map(({ fingerprint, passed, total, failed }) => ({
      gradedBy: fingerprint,
      passed,
      total,
      failed: JSON.parse(failed),
    }))
  }

  /** Gives the trial's scores, by the scorer's name. */
  scores(): Record<string, StoredScore> {
    return scoresOf(this.#rows)
  }

  /** Gives what the agent left, or null where it has not ended. */
  async work(): Promise<AgentWork | null> {
    return this.#rows.outcome ? storedWork(this.#db, this.#rows.trial.id) : null
  }

  transcript(): ReturnType<typeof transcriptOf> {
    return transcriptOf(this.#db, mainAttempt(this.#rows).id)
  }

  /** The state changes of all its attempts, which count from 1. */
  async states(): Promise<{ attempt: number; state: State; at: string }[]> {
    const ids = this.#rows.attempts.map(({ id }) => id)
    const changes = this.#db.selectFrom('state_changes').where('attempt_id', 'in', ids)
    return (await changes.selectAll().orderBy('id').execute()).map((change) => ({
      attempt: ids.indexOf(change.attempt_id) + 1,
      state: change.state,
      at: change.at,
    }))
  }
}
