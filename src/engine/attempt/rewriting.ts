import type { Recipe, Rewrite } from '../../parts/prompt/rewriter.ts'
import { findRewrite, type StoredRewrite, saveRewrite } from '../../store/rewrites.ts'
import type { Database } from '../../store/tables.ts'
import { transact } from '../../store/transact.ts'

export interface RewriteContext {
  db: Database
  signal: AbortSignal
  /** The trial that wants the rewrite. Absent outside a run. */
  trial?: { trialId: number; attemptId: number; sinceRun: number | undefined }
  /** Awaited before a rewrite is made, and not where a stored one serves. */
  onStart(): Promise<unknown>
}

export interface Obtained {
  /** The rewrite to use. Absent where making one failed. */
  stored?: StoredRewrite
  /** The rewrite that was just made. Absent where a stored one was reused. */
  made?: Rewrite
}

/** The prompt for the trial of this number: a stored rewrite, or else a new one, stored at once. */
export async function obtainRewrite(
  recipe: Recipe,
  trialNumber: number,
  { db, signal, trial, onStart }: RewriteContext,
): Promise<Obtained> {
  const { rewriter } = recipe
  const key = { recipe: recipe.key, number: rewriter.settings.per === 'arm' ? 1 : trialNumber }
  const stored = await findRewrite(db, key, trial)
  if (stored) return { stored }
  await onStart()
  const made = await rewriter.rewrite(recipe, key.number, signal)
  const id = await transact(db, (tx) => saveRewrite(tx, key, made, trial?.attemptId ?? null))
  return made.text === null ? { made } : { made, stored: { id, text: made.text } }
}
