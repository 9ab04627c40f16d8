import { z } from 'zod'
import { strict } from '../../../base/input/check.ts'
import { AGENT_TERMINATIONS, DISTURBANCES } from '../../../data/record.ts'

// What a user's module may hand to the engine.

const amount = z.number().nonnegative()
const total = amount.nullable().optional()

export const metersSchema = z.array(z.enum(['tokens', 'iterations', 'costUsd'])).default([])

export const commandSchema = strict({
  run: z.string(),
  stdin: z.union([z.string(), z.instanceof(Uint8Array)]).optional(),
  env: z.record(z.string(), z.string()).optional(),
  maxBytes: z.int().positive().optional(),
  timeMs: z.number().positive().optional(),
})

const effectSchema = z.discriminatedUnion('type', [
  strict({ type: z.literal('command'), run: z.string() }),
  strict({ type: z.literal('edit'), paths: z.array(z.string()) }),
  strict({ type: z.literal('skill'), name: z.string() }),
  strict({ type: z.literal('tool') }),
])

export const eventSchema = z.discriminatedUnion('type', [
  strict({ type: z.enum(['message', 'note']), text: z.string() }),
  strict({
    type: z.literal('tool_call'),
    id: z.string(),
    name: z.string(),
    input: z.json(),
    effect: effectSchema.optional(),
  }),
  strict({
    type: z.literal('tool_result'),
    id: z.string(),
    output: z.string(),
    failed: z.boolean(),
  }),
])

export const totalsSchema = strict({
  inputTokens: total,
  outputTokens: total,
  costUsd: total,
  iterations: total,
  toolCalls: total,
  providerRetries: amount.optional(),
  spendIncomplete: z.boolean().optional(),
})

export const refundSchema = amount

export const resultSchema = strict({
  disturbance: z.enum(DISTURBANCES).optional(),
  reply: z.string().nullish(),
  termination: z.enum([...AGENT_TERMINATIONS, 'provider_error']).optional(),
  detail: z.string().optional(),
  retryAfterMs: amount.optional(),
})
