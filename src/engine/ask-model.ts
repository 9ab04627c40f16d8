import { setTimeout } from 'node:timers/promises'
import { withDeadline } from '../base/deadline.ts'
import { explained, messageOf, SetupError } from '../base/errors.ts'
import { hashData } from '../base/hash.ts'
import { check, strict } from '../base/input/check.ts'
import { positiveInt } from '../base/input/values.ts'
import { cannotPrice } from '../parts/agent/pricing.ts'
import { chooseModel, isPaid } from '../parts/provider/choose.ts'
import { ModelError, retryDelayMs, type Usage } from '../parts/provider/model.ts'
import { ownModel } from '../parts/provider/schema.ts'
import { findRewrite, saveRewrite } from '../store/rewrites.ts'
import type { Database } from '../store/tables.ts'
import { transact } from '../store/transact.ts'
import type { Spending } from './dispatch/budget.ts'
import type { Settings } from './settings.ts'

const CALL_MS = 600_000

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

  const request = {
    system,
    messages: [{ role: 'user' as const, text: prompt }],
    tools: [],
    maxOutputTokens,
    trial: 1,
    think: false,
  }
  for (let failures = 0; ; failures++) {
    const start = performance.now()
    let usage: Usage | undefined
    const onUsage = (told: Usage) => {
      usage = told
    }
    const reply = await withDeadline(signal, CALL_MS, (deadline) =>
      model.complete(request, { signal: deadline, onUsage }),
    ).catch((error: Error) => error)
    const costUsd = (usage && price?.(usage)) ?? null
    spending.add(model, costUsd ?? 0, false)
    const spend = {
      inputTokens: usage?.inputTokens ?? null,
      outputTokens: usage?.outputTokens ?? null,
      costUsd,
    }
    if (!(reply instanceof Error) && reply.stop === 'end') {
      const made = { text: reply.text, ms: Math.round(performance.now() - start), ...spend }
      await transact(db, (tx) => saveRewrite(tx, key, made, null))
      return { text: reply.text, stored: false, costUsd }
    }
    const wait = reply instanceof ModelError ? retryDelayMs(reply, failures) : undefined
    const cause =
      reply instanceof Error
        ? messageOf(reply)
        : 'It refused, or its reply was cut off. Raise maxOutputTokens.'
    if (wait === undefined) throw new SetupError(`The ${noun} by ${name} failed. ${cause}`)
    await setTimeout(wait, undefined, { signal })
  }
}
