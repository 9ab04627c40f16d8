import type { TaskHistory } from '../stats/suite/predictor.ts'
import type { Database } from './tables.ts'
import { readTrials } from './trials.ts'

/** What a task's draws go by. It is kept with the task's samples, so that a rerun draws alike. */
export interface DrawBasis {
  history: TaskHistory
  seed: number
  /** How many pairs are drawn before the oldest of them has its outcomes. */
  ahead: number
  detect: number
}

/**
 * The basis of one task's samples. The first call makes it, while they are all still empty, so that
 * no trial is both history and outcome.
 */
export async function basisOf(
  db: Database,
  sampleIds: number[],
  make: () => Promise<DrawBasis>,
): Promise<DrawBasis> {
  const samples = db.selectFrom('samples').select('draw_basis').where('id', 'in', sampleIds)
  const oldest = await samples.where('draw_basis', 'is not', null).orderBy('id').executeTakeFirst()
  const basis = oldest?.draw_basis ?? JSON.stringify(await make())
  const update = db.updateTable('samples').set({ draw_basis: basis })
  await update.where('id', 'in', sampleIds).where('draw_basis', 'is', null).execute()
  return JSON.parse(basis) as DrawBasis
}

/** A cell's trial of that number, if it has been started. */
export async function readDrawn(db: Database, cellId: number, number: number) {
  const query = db.selectFrom('cells').selectAll().where('id', '=', cellId)
  const [trial] = await readTrials(db, await query.executeTakeFirstOrThrow(), number)
  return trial?.figures
}
