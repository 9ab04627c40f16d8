import { getListing } from './blobs.ts'
import { batches } from './samples.ts'
import type { Database } from './tables.ts'

export interface Pruned {
  runs: number
  /** Finished trials that no remaining run shows. */
  trials: number
  /** The container engine's names for their work. */
  snapshots: string[]
}

/** Deletes runs, and all that only they used. Run in a transaction, by the holder of the claim. */
export async function pruneRuns(db: Database, runIds: number[]): Promise<Pruned> {
  if (runIds.length === 0) return { runs: 0, trials: 0, snapshots: [] }
  const experiments = db.selectFrom('experiments').select('id').where('run_id', 'in', runIds)
  const arms = db.selectFrom('arms').select('id').where('experiment_id', 'in', experiments)
  const cells = db.selectFrom('cells').select('id').where('arm_id', 'in', arms)
  await db.updateTable('arms').set({ previous_id: null }).where('previous_id', 'in', arms).execute()
  await db.deleteFrom('cell_trials').where('cell_id', 'in', cells).execute()
  await db.deleteFrom('cells').where('arm_id', 'in', arms).execute()
  await db.deleteFrom('arms').where('experiment_id', 'in', experiments).execute()
  await db.deleteFrom('experiments').where('run_id', 'in', runIds).execute()

  // A sample that is still shown keeps all of its trials: a larger n would reuse them.
  const inUse = db.selectFrom('cells').select('sample_id')
  const trials = db.selectFrom('trials').select('id').where('sample_id', 'not in', inUse)
  const attempts = db.selectFrom('attempts').select('id').where('trial_id', 'in', trials)
  const finished = await db
    .selectFrom('outcomes')
    .select('snapshot')
    .where('trial_id', 'in', trials)
    .execute()
  await db
    .updateTable('rewrites')
    .set({ attempt_id: null })
    .where('attempt_id', 'in', attempts)
    .execute()
  for (const table of ['state_changes', 'transcript_events'] as const) {
    await db.deleteFrom(table).where('attempt_id', 'in', attempts).execute()
  }
  for (const table of ['scores', 'grades', 'outcomes', 'attempts'] as const) {
    await db.deleteFrom(table).where('trial_id', 'in', trials).execute()
  }
  await db.deleteFrom('trials').where('sample_id', 'not in', inUse).execute()
  await db.deleteFrom('samples').where('id', 'not in', inUse).execute()
  await db
    .deleteFrom('runs')
    .where('id', 'not in', db.selectFrom('attempts').select('run_id'))
    .where('id', 'not in', db.selectFrom('experiments').select('run_id'))
    .execute()
  await sweepBlobs(db)
  return {
    runs: runIds.length,
    trials: finished.length,
    snapshots: finished.flatMap(({ snapshot }) => snapshot ?? []),
  }
}

async function sweepBlobs(db: Database): Promise<void> {
  const rows = [
    ...(await db.selectFrom('trials').select(['spec', 'prompt', 'sent']).execute()),
    ...(await db.selectFrom('outcomes').select(['reply', 'diff', 'workspace as tree']).execute()),
    ...(await db.selectFrom('cells').select(['original', 'hidden as tree']).execute()),
    ...(await db.selectFrom('grades').select('details').execute()),
    ...(await db.selectFrom('rewrites').select('text').execute()),
  ]
  const used = new Set(rows.flatMap((row) => Object.values(row)))
  for (const tree of new Set(rows.flatMap((row) => ('tree' in row && row.tree) || []))) {
    for (const [, entry] of await getListing(db, tree))
      if (entry.type === 'file') used.add(entry.hash)
  }
  const all = await db.selectFrom('blobs').select('hash').execute()
  const unused = all.map(({ hash }) => hash).filter((hash) => !used.has(hash))
  for (const batch of batches(unused))
    await db.deleteFrom('blobs').where('hash', 'in', batch).execute()
}
