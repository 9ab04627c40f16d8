import pLimit from 'p-limit'
import type { Tree } from '../base/files/tree.ts'
import type {
  AgentTermination,
  Claim,
  Conditions,
  Disturbance,
  Spend,
  State,
} from '../data/record.ts'
import type { TranscriptEvent } from '../data/transcript.ts'
import { countPassed, failedIn, type Grade } from '../parts/grader/grade.ts'
import { isSettled, type StoredScore } from '../parts/scorer/scorer.ts'
import { putBlob, putTree } from './blobs.ts'
import { type AttemptLock, changeState, endAttempt, type Failure } from './ownership.ts'
import type { Database, GradeCaveat } from './tables.ts'
import { keepFirst, transact } from './transact.ts'

export interface Outcome {
  termination: AgentTermination
  detail: string | null
  agentMs: number
  reply: string | null
  /** The files that the agent left. Null where it wrecked or overfilled the workspace. */
  workspace: Tree | null
  snapshot: string | null
  diff: string | null
  claim: Claim | null
  disturbances?: Disturbance[]
}

export interface NumberedEvent {
  index: number
  event: TranscriptEvent & { atMs: number }
}

/** What a killed attempt had yet to store of an agent that had ended. */
export interface EarlierAttempt {
  attemptId: number
  spend: Spend
  unwritten: NumberedEvent[]
}

/** Writes one attempt down as it happens. Writes take effect in the order of the calls. */
export class AttemptLog {
  readonly #db: Database
  readonly #lock: AttemptLock
  readonly #ids: { attempt_id: number; trial_id: number }
  readonly #writes = pLimit(1)

  constructor(db: Database, lock: AttemptLock, trialId: number) {
    this.#db = db
    this.#lock = lock
    this.#ids = { attempt_id: lock.id, trial_id: trialId }
  }

  enter(state: State, conditions?: Conditions): Promise<void> {
    return this.#write(async (db) => {
      if (conditions) await this.#update(db, { conditions: JSON.stringify(conditions) })
      await changeState(db, this.#ids.attempt_id, state)
    })
  }

  record(event: TranscriptEvent & { atMs: number }): Promise<void> {
    const row = { attempt_id: this.#ids.attempt_id, event: JSON.stringify(event) }
    return this.#write((db) => db.insertInto('transcript_events').values(row).execute())
  }

  spent(spend: Spend): Promise<void> {
    return this.#write((db) => this.#update(db, { spend: JSON.stringify(spend) }))
  }

  sent(prompt: string): Promise<void> {
    return this.#write(async (db) => {
      const sent = await putBlob(db, prompt)
      await db.updateTable('trials').set({ sent }).where('id', '=', this.#ids.trial_id).execute()
    })
  }

  /** `from` is the attempt whose agent did the work, where that was an earlier one. */
  saveOutcome(outcome: Outcome, last: boolean, from?: EarlierAttempt): Promise<void> {
    const attemptId = from?.attemptId ?? this.#ids.attempt_id
    const { termination, detail, agentMs, reply, diff, workspace, snapshot, claim } = outcome
    return this.#writeResult(last, async (db) => {
      const row = {
        ...this.#ids,
        attempt_id: attemptId,
        termination,
        detail: JSON.stringify(detail),
        agent_ms: agentMs,
        snapshot,
        exact: 1,
        claim,
        reply: reply === null ? null : await putBlob(db, reply),
        diff: diff === null ? null : await putBlob(db, diff),
        workspace: workspace && (await putTree(db, workspace)),
      }
      await db.insertInto('outcomes').values(row).onConflict(keepFirst).execute()
      if (from) await this.#complete(db, from)
      const { disturbances = [] } = outcome
      if (disturbances.length === 0) return
      const own = db.selectFrom('attempts').select('conditions').where('id', '=', attemptId)
      const before = JSON.parse((await own.executeTakeFirst())?.conditions ?? '{}')
      await this.#update(db, { conditions: JSON.stringify({ ...before, disturbances }) }, attemptId)
    })
  }

  saveGrade(
    fingerprint: string,
    grade: Grade & { caveat?: GradeCaveat },
    last: boolean,
  ): Promise<void> {
    const { results, problem, output, gradeMs, caveat = null } = grade
    return this.#writeResult(last, async (db) => {
      const row = {
        ...this.#ids,
        fingerprint,
        ...countPassed(results),
        grade_ms: gradeMs,
        caveat,
        failed: JSON.stringify(failedIn(results)),
        details: await putBlob(db, JSON.stringify({ results, problem, output })),
      }
      await db.insertInto('grades').values(row).onConflict(keepFirst).execute()
    })
  }

  /** `scores` are by the scorer's name. They take the place only of ones that are not settled. */
  saveScore(
    fingerprint: string,
    scores: Record<string, StoredScore>,
    last: boolean,
  ): Promise<void> {
    const { trial_id } = this.#ids
    return this.#writeResult(last, async (db) => {
      const query = db.selectFrom('scores').select('result').where('trial_id', '=', trial_id)
      const stored = await query.where('fingerprint', '=', fingerprint).executeTakeFirst()
      const earlier: typeof scores = JSON.parse(stored?.result ?? '{}')
      if (stored && isSettled(earlier)) return
      const result = JSON.stringify(withEarlierCost(scores, earlier))
      await db
        .insertInto('scores')
        .values({ trial_id, fingerprint, result })
        .onConflict((conflict) =>
          conflict.columns(['trial_id', 'fingerprint']).doUpdateSet({ result }),
        )
        .execute()
    })
  }

  /** Ends an attempt that found nothing left to do. */
  end(): Promise<void> {
    return this.#writeResult(true, async () => {})
  }

  fail(failure: Failure): Promise<void> {
    return this.#write((db) => endAttempt(db, this.#ids.attempt_id, failure))
  }

  async #complete(db: Database, { attemptId, spend, unwritten }: EarlierAttempt): Promise<void> {
    await this.#update(db, { spend: JSON.stringify(spend) }, attemptId)
    const own = db.selectFrom('transcript_events').select('id').where('attempt_id', '=', attemptId)
    const { length: written } = await own.execute()
    for (const { event } of unwritten.filter(({ index }) => index >= written)) {
      const row = { attempt_id: attemptId, event: JSON.stringify(event) }
      await db.insertInto('transcript_events').values(row).execute()
    }
  }

  /** `last` ends the attempt in the same commit. */
  #writeResult(last: boolean, change: (db: Database) => Promise<unknown>): Promise<void> {
    return this.#write(async (db) => {
      await this.#lock.confirm(db)
      await change(db)
      if (last) await endAttempt(db, this.#ids.attempt_id)
    })
  }

  #update(
    db: Database,
    row: { spend: string } | { conditions: string },
    id = this.#ids.attempt_id,
  ) {
    return db.updateTable('attempts').set(row).where('id', '=', id).execute()
  }

  async #write(change: (db: Database) => Promise<unknown>): Promise<void> {
    await this.#writes(() => transact(this.#db, change))
  }
}

function withEarlierCost(
  scores: Record<string, StoredScore>,
  earlier: Record<string, StoredScore>,
) {
  const entries = Object.entries(scores).map(([name, score]) => {
    const { verdict } = score
    const paidUsd = earlier[name]?.verdict?.costUsd
    if (!verdict || !paidUsd) return [name, score]
    return [name, { ...score, verdict: { ...verdict, costUsd: paidUsd + (verdict.costUsd ?? 0) } }]
  })
  return Object.fromEntries(entries)
}
