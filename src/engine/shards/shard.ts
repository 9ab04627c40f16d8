import { SetupError } from '../../base/errors.ts'
import { hashData } from '../../base/hash.ts'
import type { PlannedComparison } from '../../data/comparison.ts'
import type { ArmProfile } from '../../data/profile.ts'

/** One of `count` runs that share an experiment's blocks between them. */
export interface Shard {
  /** The shard's number, from 1. */
  index: number
  count: number
}

export function shardOf(text: string | null | undefined): Shard | undefined {
  if (!text) return undefined
  const [index = 0, count = 0] = /^(\d+)\/(\d+)$/.exec(text.trim())?.slice(1).map(Number) ?? []
  if (index >= 1 && index <= count) return { index, count }
  throw new SetupError(`The shard is "${text}". Give its number and their count, such as 2/4.`)
}

export const shardName = ({ index, count }: Shard) => `${index}/${count}`

/** Shards never meet, so without a seed of the user's each must arrive at the same one. */
export const sharedSeed = (file: string, name: string) =>
  Number.parseInt(hashData([file, name]).slice(0, 8), 16) % 1_000_000

/** Deals the blocks out in turn. `ordered` are all trials of an experiment, block by block. */
export function shareOf<Trial extends { number: number; cell: { task: string } }>(
  ordered: Trial[],
  { index, count }: Shard,
): Trial[] {
  const ranks = new Map<string, number>()
  return ordered.filter(({ number, cell }) => {
    const block = `${number} ${cell.task}`
    if (!ranks.has(block)) ranks.set(block, ranks.size)
    return (ranks.get(block) as number) % count === index - 1
  })
}

export function refuseSharedRewrites(arms: ArmProfile[]): void {
  const arm = arms.find(({ cells }) =>
    cells.some(({ rewrite }) => rewrite?.per === 'arm' && rewrite.byModel),
  )
  if (!arm) return
  throw new SetupError(
    `Arm "${arm.name}" has one rewrite for all its trials, but each shard would make its own. Save the text that "npx trials prompts" shows as a spec, or use per: 'trial'.`,
  )
}

/** Set by `trials merge`: the file that tells its Vitest what the shards ran. */
export const MERGED_VARIABLE = 'VITEST_TRIALS_MERGED'

export function refuseDraws(comparisons: PlannedComparison[]): void {
  if (!comparisons.some(({ detect }) => detect)) return
  throw new SetupError(
    "Each drawn task depends on the results before it, so stopEarly: { detect } and race() can't be split into shards. Use concurrency or workers, or a fixed n.",
  )
}
