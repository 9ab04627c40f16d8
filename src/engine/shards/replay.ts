import { readFileSync } from 'node:fs'
import { SetupError } from '../../base/errors.ts'
import { type Executor, notStarted } from '../dispatch/executor.ts'
import type { MergedProfile } from './merge.ts'

const UNFINISHED = 'A shard did not finish its share. Run that shard again, and merge again.'

/** Plans from what the shards stored, so it needs no key and no sandbox, and can start no agent. */
export function replaying(file: string): Executor {
  const merged = JSON.parse(readFileSync(file, 'utf8')) as MergedProfile[]
  return {
    prepare: async (arms) =>
      arms.map(({ file, experiment, name }) => {
        const arm = merged.find(
          (one) => one.file === file && one.experiment === experiment && one.profile.name === name,
        )
        if (arm) return arm.profile
        throw new SetupError(
          `${file}: no shard ran arm "${name}". Merge at the shards' commit, and with their -t.`,
        )
      }),
    lanes: async () => 1,
    attempt: async () =>
      notStarted({ termination: 'interrupted', message: UNFINISHED, hopeless: true }),
  }
}
