// Asks a model one question from the host, and waits out its provider's passing failures.

import { setTimeout } from 'node:timers/promises'
import { withDeadline } from '../../base/deadline.ts'
import { messageOf } from '../../base/errors.ts'
import { type RewriteSpend, totalKnown } from '../../data/record.ts'
import type { ChosenModel } from './choose.ts'
import { ModelError, retryDelayMs, type Usage } from './model.ts'

const CALL_MS = 600_000

export interface Question {
  system: string
  prompt: string
  maxOutputTokens: number
  /** A script may answer by it. */
  trial: number
}

/** The spend is that of all tries. */
export type ModelAnswer = RewriteSpend & ({ text: string } | { text: null; fault: string })

/** Rejects only on `signal`. */
export async function askModel(
  { model, price }: Pick<ChosenModel, 'model' | 'price'>,
  { prompt, ...question }: Question,
  signal: AbortSignal,
): Promise<ModelAnswer> {
  const messages = [{ role: 'user' as const, text: prompt }]
  const request = { ...question, messages, tools: [], think: false }
  const spends: RewriteSpend[] = []
  for (let failures = 0; ; failures++) {
    const onUsage = (usage: Usage) => {
      spends[failures] = { ...usage, costUsd: price?.(usage) ?? null }
    }
    const reply = await withDeadline(signal, CALL_MS, (deadline) =>
      model.complete(request, { signal: deadline, onUsage }),
    ).catch((error: Error) => error)
    const spend = {
      inputTokens: totalKnown(spends, 'inputTokens'),
      outputTokens: totalKnown(spends, 'outputTokens'),
      costUsd: totalKnown(spends, 'costUsd'),
    }
    if (!(reply instanceof Error)) {
      if (reply.stop === 'end') return { ...spend, text: reply.text }
      return {
        ...spend,
        text: null,
        fault: 'It refused, or its reply was cut off. Raise maxOutputTokens.',
      }
    }
    signal.throwIfAborted()
    const wait = reply instanceof ModelError ? retryDelayMs(reply, failures) : undefined
    if (wait === undefined) return { ...spend, text: null, fault: messageOf(reply) }
    await setTimeout(wait, undefined, { signal })
  }
}
