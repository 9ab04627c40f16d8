import { randomUUID } from 'node:crypto'
import type { Insertable } from 'kysely'
import type { PlannedComparison } from '../data/comparison.ts'
import type { ArmDescription } from '../data/profile.ts'
import type { GateResult, OwnValues } from '../data/record.ts'
import type { Tally } from '../data/tally.ts'
import { batches } from './samples.ts'
import type { Database, Tables } from './tables.ts'
import { transact } from './transact.ts'

export interface Budget {
  limitUsd: number
  /** Dollars that this run spent. Reused trials cost it nothing. */
  spentUsd: number
  /** Why the budget ended the run, if it did. */
  stop: string | null
}

export async function beginRun(
  db: Database,
  shard?: string,
): Promise<{ id: number; uuid: string }> {
  const row = {
    uuid: randomUUID(),
    started_at: new Date().toISOString(),
    shard,
    complete: 0 as const,
  }
  return db.insertInto('runs').values(row).returning(['id', 'uuid']).executeTakeFirstOrThrow()
}

/** `collected` are its experiments in which every trial counts. */
export async function endRun(
  db: Database,
  id: number,
  { complete, collected, budget }: { complete: boolean; collected: number[]; budget?: Budget },
) {
  await transact(db, async (transaction) => {
    const ending = {
      ended_at: new Date().toISOString(),
      complete: complete ? 1 : 0,
      budget: budget ? JSON.stringify(budget) : null,
    } as const
    await transaction.updateTable('runs').set(ending).where('id', '=', id).execute()
    const update = transaction.updateTable('experiments').set({ collected: 1 })
    if (collected.length > 0) await update.where('id', 'in', collected).execute()
  })
}

export async function addExperiment(
  db: Database,
  experiment: Omit<Insertable<Tables['experiments']>, 'gates' | 'comparisons' | 'collected'>,
  gates: GateResult[],
  comparisons: PlannedComparison[],
): Promise<number> {
  const lists = { gates: JSON.stringify(gates), comparisons: JSON.stringify(comparisons) }
  const insert = db.insertInto('experiments').values({ ...experiment, ...lists, collected: 0 })
  return (await insert.returning('id').executeTakeFirstOrThrow()).id
}

export async function addArm(
  db: Database,
  experimentId: number,
  name: string,
  description: ArmDescription,
  { previousId, profile }: { previousId?: number; profile?: object },
): Promise<number> {
  const row = {
    experiment_id: experimentId,
    name,
    description: JSON.stringify(description),
    previous_id: previousId,
    profile: profile && JSON.stringify(profile),
  }
  return (await db.insertInto('arms').values(row).returning('id').executeTakeFirstOrThrow()).id
}

export async function addCell(db: Database, cell: Insertable<Tables['cells']>): Promise<number> {
  return (await db.insertInto('cells').values(cell).returning('id').executeTakeFirstOrThrow()).id
}

export async function saveGates(db: Database, id: number, gates: GateResult[]): Promise<void> {
  const update = db.updateTable('experiments').set({ gates: JSON.stringify(gates) })
  await update.where('id', '=', id).execute()
}

export async function saveTallies(db: Database, id: number, tallies: Tally[]): Promise<void> {
  await db
    .updateTable('experiments')
    .set({ tallies: JSON.stringify(tallies) })
    .where('id', '=', id)
    .execute()
}

export async function saveComparisons(db: Database, id: number, comparisons: PlannedComparison[]) {
  const update = db.updateTable('experiments').set({ comparisons: JSON.stringify(comparisons) })
  await update.where('id', '=', id).execute()
}

/** `values` are by trial id. */
export async function saveOwnValues(
  db: Database,
  armId: number,
  values: Record<string, OwnValues>,
) {
  const links = await db
    .selectFrom('cells')
    .innerJoin('cell_trials', 'cell_trials.cell_id', 'cells.id')
    .innerJoin('trials', 'trials.id', 'cell_trials.trial_id')
    .select(['cell_id', 'trial_id', 'uuid'])
    .where('arm_id', '=', armId)
    .execute()
  for (const { cell_id, trial_id, uuid } of links.filter(({ uuid }) => uuid in values)) {
    const update = db.updateTable('cell_trials').set({ own: JSON.stringify(values[uuid]) })
    await update.where('cell_id', '=', cell_id).where('trial_id', '=', trial_id).execute()
  }
}

/** Sets a cell's `n`. Stored trials beyond it stay in their sample, but are no part of this run. */
export async function sizeCell(db: Database, cellId: number, n: number): Promise<void> {
  const later = db
    .selectFrom('cells')
    .innerJoin('trials', 'trials.sample_id', 'cells.sample_id')
    .select('trials.id')
    .where('cells.id', '=', cellId)
    .where('number', '>', n)
  const links = db.deleteFrom('cell_trials').where('cell_id', '=', cellId)
  await links.where('trial_id', 'in', later).execute()
  await db.updateTable('cells').set({ n }).where('id', '=', cellId).execute()
}

/** Ends each cell of these arms at `n`. */
export async function cutArms(db: Database, armIds: number[], n: number): Promise<void> {
  const cells = await db.selectFrom('cells').select('id').where('arm_id', 'in', armIds).execute()
  for (const { id } of cells) await sizeCell(db, id, n)
}

/** Leaves a cell with only its `own` trials of `all`. */
export async function narrowCell(
  db: Database,
  cellId: number,
  all: number[],
  own: Set<number>,
): Promise<void> {
  const others = all.filter((id) => !own.has(id))
  for (const batch of batches(others)) {
    await db
      .deleteFrom('cell_trials')
      .where('cell_id', '=', cellId)
      .where('trial_id', 'in', batch)
      .execute()
  }
  await db
    .updateTable('cells')
    .set({ n: all.length - others.length })
    .where('id', '=', cellId)
    .execute()
}

export async function lastSeed(db: Database, { file, name }: { file: string; name: string }) {
  const same = db.selectFrom('experiments').where('file', '=', file).where('name', '=', name)
  return (await same.select('seed').orderBy('id', 'desc').limit(1).executeTakeFirst())?.seed
}

export interface Unfinished {
  seed: number
  /** The run was killed, or this experiment itself lacked trials. */
  cutShort: boolean
  cells: { arm: string; task: string; sampleId: number }[]
}

/** The last time that this plan was run, if that run never completed. */
export async function unfinished(
  db: Database,
  plan: string,
  currentRunId: number,
): Promise<Unfinished | undefined> {
  const last = await db
    .selectFrom('experiments')
    .innerJoin('runs', 'runs.id', 'experiments.run_id')
    .select(['experiments.id', 'seed', 'complete', 'collected'])
    .where('plan', '=', plan)
    .where('run_id', '!=', currentRunId)
    .orderBy('experiments.id', 'desc')
    .limit(1)
    .executeTakeFirst()
  if (!last || last.complete) return undefined
  const cells = await db
    .selectFrom('cells')
    .innerJoin('arms', 'arms.id', 'cells.arm_id')
    .select(['arms.name as arm', 'task', 'sample_id as sampleId'])
    .where('experiment_id', '=', last.id)
    .execute()
  return { seed: last.seed, cutShort: !last.collected, cells }
}
