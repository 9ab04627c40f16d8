import { SetupError } from '../../base/errors.ts'
import type { Recipe } from '../../parts/prompt/rewriter.ts'
import type { StoredRewrite } from '../../store/rewrites.ts'
import { assignRewrite } from '../../store/rewrites.ts'
import type { Brief } from '../prepare/briefing.ts'
import { briefFor } from '../prepare/briefing.ts'
import type { Attempt } from './attempt.ts'
import { obtainRewrite } from './rewriting.ts'

/** Makes all that the agent is given: its prompt, rewritten if the arm asks for that, and its files. */
export async function prepareBrief(attempt: Attempt): Promise<Brief> {
  const { arm, cell, number } = attempt.trial
  const prompt = cell.recipe ? await rewrite(attempt, cell.recipe) : attempt.trial.prompt
  const brief = await attempt.blaming('transform_error', () =>
    briefFor(arm, cell, { prompt, number }),
  )
  if (brief.prompt !== prompt) await attempt.log.sent(brief.prompt)
  return brief
}

async function rewrite(attempt: Attempt, recipe: Recipe): Promise<string> {
  const { db, signal, context, trial } = attempt
  const { stored, made } = await obtainRewrite(recipe, trial.number, {
    db,
    signal,
    trial: { trialId: trial.id, attemptId: attempt.id, sinceRun: context.freshSince },
    onStart: () => attempt.enter('transforming'),
  })
  attempt.result.rewriteUsd = made?.costUsd ?? 0
  if (made?.text === null) {
    throw attempt.blame('transform_error', made.hopeless ? new SetupError(made.fault) : made.fault)
  }
  const { id, text } = stored as StoredRewrite
  await assignRewrite(db, trial.id, id)
  if (made) await context.store.sync?.()
  return text
}
