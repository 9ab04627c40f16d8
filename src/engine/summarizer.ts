import { setTimeout } from 'node:timers/promises'
import type { Ballot } from '../analysis/tally/tally.ts'
import { withDeadline } from '../base/deadline.ts'
import { explained, messageOf, SetupError } from '../base/errors.ts'
import { hashData } from '../base/hash.ts'
import { check, strict } from '../base/input/check.ts'
import { positiveInt } from '../base/input/values.ts'
import { dollars } from '../base/units.ts'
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
const SYSTEM = 'You combine the answers of several reviewers into one.'

const schema = strict({ ...ownModel, maxOutputTokens: positiveInt.default(4096) })

/** Spends nothing. Rejects with a `SetupError` where the model can't be used. */
export async function prepareSummarizer(options: unknown, { root, env, budgetUsd }: Settings) {
  const settings = check(schema, options, () => 'tally(): merge')
  const name = typeof settings.model === 'string' ? settings.model : 'a scripted model'
  return explained(`A tally is merged by ${name}, but `, async () => {
    const chosen = await chooseModel(settings, root, env)
    await chosen.model.check({ tools: false })
    const unpriced =
      isPaid(settings) && budgetUsd !== undefined && cannotPrice('costUsd', chosen, 'tally')
    if (unpriced) throw new SetupError(unpriced)
    return { ...chosen, maxOutputTokens: settings.maxOutputTokens }
  })
}

/** Has a model merge the answers. Its text is stored, so that the same answers are paid for once. */
export async function summarize(
  options: unknown,
  { k, answers }: Pick<Ballot, 'k' | 'answers'>,
  {
    settings,
    db,
    spending,
    signal,
  }: { settings: Settings; db: Database; spending: Spending; signal: AbortSignal },
): Promise<{ text: string; note: string }> {
  const { name, model, price, route, maxOutputTokens } = await prepareSummarizer(options, settings)
  const listed = answers.map(
    (picks, index) =>
      `Reviewer ${index + 1}:\n${picks.map(({ id, reason }) => `${id}\t${reason}`).join('\n')}`,
  )
  const prompt = `${listed.join('\n\n')}\n\nCombine these into one list of the ${k} items to fix first. Reply with ${k} lines and nothing else, each an id, a tab, and a reason.\n`
  const key = {
    recipe: hashData(['merge', model.identity, maxOutputTokens, SYSTEM, prompt]),
    number: 1,
  }
  const caveat = route
    ? 'It is one reply of the model, and another may differ.'
    : 'It is a script, and no evidence about any real model.'
  const stored = await findRewrite(db, key)
  if (stored) return { text: stored.text, note: `${caveat} It was stored earlier.` }
  if (!spending.allows(model, settings.budgetUsd))
    throw new SetupError(`The merge by ${name} was not made. ${spending.stop}`)

  const request = {
    system: SYSTEM,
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
      return {
        text: reply.text,
        note: `${caveat}${costUsd ? ` It cost ${dollars(costUsd)}.` : ''}`,
      }
    }
    const wait = reply instanceof ModelError ? retryDelayMs(reply, failures) : undefined
    const cause =
      reply instanceof Error
        ? messageOf(reply)
        : 'It refused, or its reply was cut off. Raise maxOutputTokens.'
    if (wait === undefined) throw new SetupError(`The merge by ${name} failed. ${cause}`)
    await setTimeout(wait, undefined, { signal })
  }
}
