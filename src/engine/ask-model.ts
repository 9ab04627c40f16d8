import { explained, SetupError } from '../base/errors.ts'
import { hashData } from '../base/hash.ts'
import { check, strict } from '../base/input/check.ts'
import { positiveInt } from '../base/input/values.ts'
import { cannotPrice } from '../parts/agent/pricing.ts'
import { askModel } from '../parts/provider/ask.ts'
import { chooseModel, isPaid } from '../parts/provider/choose.ts'
import { ownModel } from '../parts/provider/schema.ts'
import { findRewrite, saveRewrite } from '../store/rewrites.ts'
import type { Database } from '../store/tables.ts'
import { transact } from '../store/transact.ts'
import type { Spending } from './dispatch/budget.ts'
import type { Settings } from './settings.ts'

const schema = strict({ ...ownModel, maxOutputTokens: positiveInt.default(4096) })

/** What a model is asked for, in the words of messages. */
export interface Errand {
  /** Names it in the store, and in a message that starts with "The merge by". */
  noun: string
  /** Where its options were given, such as "tally(): merge". */
  where: string
  /** Such as "A tally is merged", to be followed by the model's name. */
  doing: string
  /** What takes a `price`. */
  priced: string
}

export interface AskingContext {
  settings: Settings
  db: Database
  spending: Spending
  signal: AbortSignal
}

/** Spends nothing. Rejects with a `SetupError` where the model can't be used. */
export async function prepareOwnModel(
  options: unknown,
  errand: Errand,
  { root, env, budgetUsd }: Settings,
) {
  const settings = check(schema, options, () => errand.where)
  const name = typeof settings.model === 'string' ? settings.model : 'a scripted model'
  return explained(`${errand.doing} by ${name}, but `, async () => {
    const chosen = await chooseModel(settings, root, env)
    await chosen.model.check({ tools: false })
    const unpriced =
      isPaid(settings) && budgetUsd !== undefined && cannotPrice('costUsd', chosen, errand.priced)
    if (unpriced) throw new SetupError(unpriced)
    return { ...chosen, maxOutputTokens: settings.maxOutputTokens }
  })
}

/** Makes one call outside any trial. The reply is stored, so that the same question is paid for once. */
export async function askOnce(
  { name, model, price, maxOutputTokens }: Awaited<ReturnType<typeof prepareOwnModel>>,
  { noun }: Errand,
  { system, prompt }: { system: string; prompt: string },
  { settings, db, spending, signal }: AskingContext,
): Promise<{ text: string; stored: boolean; costUsd: number | null }> {
  const key = {
    recipe: hashData([noun, model.identity, maxOutputTokens, system, prompt]),
    number: 1,
  }
  const stored = await findRewrite(db, key)
  if (stored) return { text: stored.text, stored: true, costUsd: null }
  if (!spending.allows(model, settings.budgetUsd))
    throw new SetupError(`The ${noun} by ${name} was not made. ${spending.stop}`)

  const start = performance.now()
  const answer = await askModel(
    { model, price },
    { system, prompt, maxOutputTokens, trial: 1 },
    signal,
  )
  spending.add(model, answer.costUsd ?? 0, false)
  if (answer.text === null) throw new SetupError(`The ${noun} by ${name} failed. ${answer.fault}`)
  const made = { ...answer, ms: Math.round(performance.now() - start) }
  await transact(db, (tx) => saveRewrite(tx, key, made, null))
  return { text: answer.text, stored: false, costUsd: answer.costUsd }
}
