import type { Rewrite } from '../parts/prompt/rewriter.ts'
import { getBlob, putBlob } from './blobs.ts'
import type { Database } from './tables.ts'

/** Which rewrite: a recipe's key, and a number from 1. */
export interface RewriteKey {
  recipe: string
  number: number
}

export interface StoredRewrite {
  id: number
  text: string
}

/** A failed one is kept for its spend. `attemptId` is null outside a trial. */
export async function saveRewrite(
  db: Database,
  key: RewriteKey,
  { text, ms, inputTokens, outputTokens, costUsd }: Rewrite,
  attemptId: number | null,
): Promise<number> {
  const row = {
    ...key,
    attempt_id: attemptId,
    text: text === null ? null : await putBlob(db, text),
    ms,
    spend: JSON.stringify({ inputTokens, outputTokens, costUsd }),
  }
  return (await db.insertInto('rewrites').values(row).returning('id').executeTakeFirstOrThrow()).id
}

/**
 * The one that this trial's sample already has, or else the newest. With `sinceRun`, the newest of
 * those that trials have made from that run on.
 */
export async function findRewrite(
  db: Database,
  { recipe, number }: RewriteKey,
  { trialId, sinceRun }: { trialId?: number; sinceRun?: number } = {},
): Promise<StoredRewrite | undefined> {
  const all = db
    .selectFrom('rewrites')
    .select(['id', 'text'])
    .where('recipe', '=', recipe)
    .where('number', '=', number)
    .where('text', 'is not', null)
    .orderBy('id', 'desc')
    .limit(1)
  const trials = db.selectFrom('trials')
  const sample = trials.select('sample_id').where('id', '=', trialId ?? -1)
  const ofSample = trials.select('rewrite_id').where('sample_id', 'in', sample)
  const recent = db
    .selectFrom('attempts')
    .select('id')
    .where('run_id', '>=', sinceRun ?? 0)
  const found =
    (await all.where('id', 'in', ofSample).executeTakeFirst()) ??
    (await (sinceRun ? all.where('attempt_id', 'in', recent) : all).executeTakeFirst())
  return found && { id: found.id, text: (await getBlob(db, found.text as string)).toString() }
}

export async function assignRewrite(db: Database, trialId: number, id: number): Promise<void> {
  await db.updateTable('trials').set({ rewrite_id: id }).where('id', '=', trialId).execute()
}
