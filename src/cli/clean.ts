import { existsSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { sql } from 'kysely'
import { SetupError } from '../base/errors.ts'
import { DEFAULT_FOLDER } from '../base/files/state-folder.ts'
import { plural } from '../base/units.ts'
import { unsavedFolder } from '../engine/attempt/rescue.ts'
import { hasOpenAttempts } from '../store/ownership.ts'
import { pruneRuns } from '../store/prune.ts'
import { shownRuns } from '../store/read.ts'
import { locateStore, type StoreOptions } from '../store/reading.ts'
import { print } from './look.ts'
import { type ProjectOptions, projectSettings, withResources } from './project.ts'

const DAY_MS = 86_400_000

export interface CleanOptions extends ProjectOptions, StoreOptions {
  keep?: number
  olderThan?: number
  all?: boolean
  yes?: boolean
  json?: boolean
}

/** The cache can be made again, and goes at once. Runs cost money, and go only with `yes`. */
export async function clean(options: CleanOptions): Promise<void> {
  const { keep = 0, olderThan = 0, all = false, yes = false } = options
  const choosing = keep > 0 || olderThan > 0
  if (all && choosing)
    throw new SetupError('--all keeps no run. Leave out --keep and --older-than, or it.')
  const settings = await projectSettings(options)
  const file = locateStore(options)
  const cache = join(settings.root, DEFAULT_FOLDER, 'cache')
  await withResources(async (resources) => {
    // Holding the claim also shows that no run is reading the cache.
    const db = await resources.db(file)
    if (await hasOpenAttempts(db))
      throw new SetupError('A run is using this store. Wait for it to end.')
    const before = new Date(Date.now() - olderThan * DAY_MS).toISOString()
    const runs = all || choosing ? await shownRuns(db).select(['id', 'started_at']).execute() : []
    const doomed = runs.slice(keep).filter(({ started_at }) => started_at <= before)
    const transaction = await db.startTransaction().execute()
    const { snapshots, ...pruned } = await pruneRuns(
      transaction,
      doomed.map(({ id }) => id),
    ).catch(async (error) => {
      await transaction.rollback().execute()
      throw error
    })
    await (yes ? transaction.commit() : transaction.rollback()).execute()
    if (yes && pruned.runs > 0) await sql`vacuum`.execute(db)
    if (yes && snapshots.length > 0) {
      const { findEngine } = await import('../parts/sandbox/docker/engine.ts')
      const { engine } = await findEngine(
        settings.sandboxOptions.docker.engine,
        resources.context(settings),
      )
      for (const snapshot of snapshots) await engine.run(['image', 'rm', '--force', snapshot])
    }
    const hadCache = existsSync(cache)
    rmSync(cache, { recursive: true, force: true })
    if (yes && all) rmSync(unsavedFolder(settings.root), { recursive: true, force: true })
    const what = `${plural(pruned.runs, 'run')}, with ${plural(pruned.trials, 'finished trial')} that no other run uses`
    const runsLine =
      pruned.runs === 0
        ? `No run was deleted.${all || choosing ? '' : ' To choose some, give --keep, --older-than or --all.'}`
        : yes
          ? `Deleted ${what}.`
          : `This would delete ${what}. Add --yes to do it.`
    print(
      { cache: hadCache, ...pruned, deleted: yes },
      options,
      () => `${hadCache ? 'Removed the cache. ' : ''}${runsLine}`,
    )
  })
}
