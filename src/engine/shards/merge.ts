import { isDeepStrictEqual } from 'node:util'
import { SetupError } from '../../base/errors.ts'
import { listNames } from '../../base/words.ts'
import type { ArmProfile } from '../../data/profile.ts'
import { Copier } from '../../store/copy.ts'
import { cellsOf, shownRuns } from '../../store/read.ts'
import { newSample } from '../../store/samples.ts'
import type { Database } from '../../store/tables.ts'
import { type Shard, shardOf } from './shard.ts'

/** An arm whose shards' trials are all in one store now. */
export interface MergedProfile {
  file: string
  experiment: string
  profile: ArmProfile
}

export interface ShardStore {
  name: string
  db: Database
}

type ShardRun = ShardStore & Shard & { arms: Awaited<ReturnType<typeof armsOf>> }

/** Thrown where the shards don't make a whole run, which is a failure of that run. */
export class MissingShard extends SetupError {}

/** Copies the latest run of each shard into `target`, which is a transaction. */
export async function mergeShards(
  stores: ShardStore[],
  target: Database,
): Promise<MergedProfile[]> {
  const runs: ShardRun[] = []
  for (const store of stores) runs.push(await shardRunOf(store))
  const first = requireWhole(runs.sort((a, b) => a.index - b.index))
  const copiers = runs.map(({ db }) => new Copier(db, target))
  const merged: MergedProfile[] = []
  for (const [armIndex, { file, experiment, seed, profile, cells }] of first.arms.entries()) {
    for (const [cellIndex, { fingerprint, hidden }] of cells.entries()) {
      const sampleId = await newSample(target, { fingerprint })
      const fresh: number[] = []
      for (const [index, { db, arms }] of runs.entries()) {
        const links = await db
          .selectFrom('cell_trials')
          .innerJoin('trials', 'trials.id', 'cell_trials.trial_id')
          .select(['trial_id', 'number', 'reused'])
          .where('cell_id', '=', arms[armIndex]?.cells[cellIndex]?.id ?? 0)
          .execute()
        for (const { trial_id, number, reused } of links) {
          await copiers[index]?.trial(trial_id, sampleId)
          if (!reused) fresh.push(number)
        }
      }
      await copiers[0]?.tree(hidden)
      Object.assign(profile.cells[cellIndex] as object, { merged: { seed, sampleId, fresh } })
    }
    merged.push({ file, experiment, profile })
  }
  return merged
}

async function shardRunOf({ name, db }: ShardStore): Promise<ShardRun> {
  const run = await shownRuns(db).select(['id', 'shard']).limit(1).executeTakeFirst()
  const shard = shardOf(run?.shard)
  if (!run) {
    throw new MissingShard(
      `${name} holds no run, so its shard never got to its trials. Run that shard again.`,
    )
  }
  if (!shard) {
    throw new SetupError(
      `The latest run in ${name} is no shard. Run it with --shard, or use: npx trials copy`,
    )
  }
  return { name, db, ...shard, arms: await armsOf(db, run.id) }
}

async function armsOf(db: Database, runId: number) {
  const rows = await db
    .selectFrom('arms')
    .innerJoin('experiments', 'experiments.id', 'arms.experiment_id')
    .select(['arms.id', 'file', 'experiments.name as experiment', 'seed', 'profile'])
    .where('run_id', '=', runId)
    .orderBy('file')
    .orderBy('arms.id')
    .execute()
  const arms = []
  for (const { id, profile, ...row } of rows) {
    arms.push({
      ...row,
      profile: JSON.parse(profile ?? '') as ArmProfile,
      cells: await cellsOf(db, id),
    })
  }
  return arms
}

/** Gives the first, once all are there and ran the same plan. */
function requireWhole(runs: ShardRun[]): ShardRun {
  const [first] = runs as [ShardRun]
  for (const [place, run] of runs.entries()) {
    const before = runs[place - 1]
    if (run.count !== first.count) {
      throw new SetupError(
        `${first.name} is one of ${first.count} shards, and ${run.name} one of ${run.count}. Merge the shards of one run.`,
      )
    }
    if (run.index === before?.index) {
      throw new SetupError(
        `${before.name} and ${run.name} are both shard ${run.index}/${run.count}. Leave one out.`,
      )
    }
  }
  const missing = Array.from({ length: first.count }, (_, at) => at + 1).filter(
    (index) => !runs.some((run) => run.index === index),
  )
  if (missing.length > 0) {
    const names = listNames(missing.map((index) => `${index}/${first.count}`))
    throw new MissingShard(
      `${missing.length > 1 ? `Shards ${names} are` : `Shard ${names} is`} missing, so no gate was evaluated. Run what is missing, and merge again.`,
    )
  }
  const aspects: Record<string, (arm: ShardRun['arms'][number]) => unknown> = {
    'other arms, or was cut short before all were planned': ({ file, experiment, profile }) => [
      file,
      experiment,
      profile.name,
      profile.n,
    ],
    'another seed': (arm) => arm.seed,
    'other fingerprints: another commit, agent version or runtime': (arm) =>
      arm.cells.map((cell) => [
        cell.task,
        cell.fingerprint,
        cell.grade_fingerprint,
        cell.scored_by,
      ]),
  }
  for (const [what, of] of Object.entries(aspects)) {
    const odd = runs.find((run) => !isDeepStrictEqual(run.arms.map(of), first.arms.map(of)))
    if (odd) {
      throw new MissingShard(
        `${first.name} and ${odd.name} can't be merged: one had ${what}. Run all shards alike.`,
      )
    }
  }
  return first
}
