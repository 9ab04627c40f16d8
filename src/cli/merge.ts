import { writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { startVitest } from 'vitest/node'
import { exportRun } from '../../reporters/export/write.ts'
import { SetupError } from '../base/errors.ts'
import { plural } from '../base/units.ts'
import { MissingShard, mergeShards } from '../engine/shards/merge.ts'
import { MERGED_VARIABLE } from '../engine/shards/shard.ts'
import { scratchRoot } from '../parts/sandbox/scratch.ts'
import { Copier } from '../store/copy.ts'
import { locationOf, shownLocation } from '../store/location.ts'
import { openClaimed, openStore } from '../store/open.ts'
import { locateStore } from '../store/reading.ts'
import type { Database, Store } from '../store/tables.ts'
import { PLAN_VARIABLE } from '../vitest/protocol.ts'
import { locateConfig } from './config.ts'
import { print } from './look.ts'
import { type ProjectOptions, projectSettings } from './project.ts'

/** Lends `use` the sources, and one transaction on the target. */
async function intoStore<T>(
  sources: string[],
  target: string,
  use: (sources: Database[], target: Database) => Promise<T>,
): Promise<T> {
  if (sources.includes(target)) {
    throw new SetupError(
      `${shownLocation(target)} can't be both a source and the target. Move it, or name another store.`,
    )
  }
  const opened: Store[] = []
  try {
    for (const source of sources) opened.push(await openStore(source))
    const dbs = opened.map(({ db }) => db)
    const store = await openClaimed(target)
    opened.push(store)
    return await store.db.transaction().execute((transaction) => use(dbs, transaction))
  } finally {
    await Promise.all(opened.map((store) => store.close()))
  }
}

export async function copy(from: string, to: string, options: { json?: boolean }): Promise<void> {
  const target = locationOf(process.cwd(), to)
  const added = await intoStore([locateStore({ store: from })], target, ([db], transaction) =>
    new Copier(db as Database, transaction).everything(),
  )
  print(
    added,
    options,
    ({ runs, trials }) =>
      `Copied ${plural(runs, 'run')} and ${plural(trials, 'finished trial')} that ${shownLocation(target)} did not have.`,
  )
}

/** Gives the exit code: that of a Vitest run of the gates, or 1 where a shard is missing. */
export async function merge(
  names: string[],
  options: ProjectOptions & { testNamePattern?: string; update?: boolean; json?: boolean },
) {
  const { config, project, testNamePattern, update, json } = options
  const { root, location } = await projectSettings(options)
  const arms = await (async () => {
    const sources = names.map((store) => {
      try {
        return locateStore({ store })
      } catch {
        throw new MissingShard(
          `There is no store at ${store}, so a shard is missing and no gate was evaluated.`,
        )
      }
    })
    return intoStore(sources, location, (dbs, target) =>
      mergeShards(
        dbs.map((db, index) => ({ db, name: shownLocation(names[index] as string) })),
        target,
      ),
    )
  })().catch((error) => {
    if (!(error instanceof MissingShard)) throw error
    console.error(`error: ${error.message}`)
  })
  if (!arms) return 1

  const file = join(scratchRoot(), 'merged.json')
  writeFileSync(file, JSON.stringify(arms))
  Object.assign(process.env, { [MERGED_VARIABLE]: file, [PLAN_VARIABLE]: '', TRIALS_SHARD: '' })
  const files = [...new Set(arms.map((arm) => resolve(root, arm.file)))]
  const selection = { ...locateConfig(config), project, testNamePattern, update, watch: false }
  await startVitest(
    'test',
    files,
    selection,
    undefined,
    json ? { stdout: process.stderr } : undefined,
  )
  if (json) await exportRun('latest', { format: 'json', store: location })
  return Number(process.exitCode ?? 0)
}
