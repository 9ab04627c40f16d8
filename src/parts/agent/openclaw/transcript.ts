import { z } from 'zod'
import { parseJson } from '../../../base/lines.ts'
import type { Usage } from '../../provider/model.ts'
import { type TranscriptWriter, textSchema } from '../cli/events.ts'
import { usageSchema } from './reply.ts'

const blockSchema = z.union([
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({
    type: z.literal('toolCall'),
    id: z.string(),
    name: z.string(),
    arguments: z.unknown(),
  }),
])

const outputSchema = z.object({
  content: textSchema,
  isError: z.boolean().optional(),
  details: z.object({ exitCode: z.number().nullish() }).optional().catch(undefined),
})

// With tool search, as in NemoClaw, the model reaches a tool through one named `tool_call`.
const wrappedCallSchema = z.object({ id: z.string(), args: z.unknown().optional() })
const wrappedResultSchema = z.object({ tool: z.object({}), result: outputSchema })

const eventSchema = z.object({
  type: z.literal('message'),
  timestamp: z.string().catch(''),
  message: z.union([
    z.object({
      role: z.literal('assistant'),
      content: z.array(z.unknown()),
      provider: z.string().optional(),
      usage: usageSchema.optional(),
      stopReason: z.string().optional(),
      errorMessage: z.string().optional(),
      __openclaw: z.object({ runId: z.string().optional() }).optional(),
    }),
    z.object({
      role: z.literal('toolResult'),
      toolCallId: z.string(),
      toolName: z.string().optional(),
      content: textSchema,
      isError: z.boolean().optional(),
      details: z.unknown().optional(),
    }),
  ]),
})

const userMessageSchema = z.object({
  message: z.object({ role: z.literal('user'), content: textSchema }),
})

/** OpenClaw may put a time ahead of the user's words. */
export const isUserMessage = (event: unknown, text: string) =>
  userMessageSchema.safeParse(event).data?.message.content.trim().endsWith(text.trim()) ?? false

/** Reads OpenClaw's session events into our transcript, and adds up what they show. */
export class Transcript {
  /** The usage of each model call that was answered. */
  readonly calls: Usage[] = []
  readonly runIds = new Set<string>()
  /** The error of the last model call, if it failed. */
  failure: string | undefined
  /** When a model call was last answered, by the sandbox's clock. */
  answeredAt = 0
  lastText: string | null = null
  readonly #steps: TranscriptWriter

  constructor(steps: TranscriptWriter) {
    this.#steps = steps
  }

  see(data: unknown): void {
    const { message, timestamp = '' } = eventSchema.safeParse(data).data ?? {}
    if (message?.role === 'toolResult') {
      const wrapped =
        message.toolName === 'tool_call' ? [message.details, parseJson(message.content)] : []
      const { content, isError, details } =
        wrapped.map((one) => wrappedResultSchema.safeParse(one).data?.result).find(Boolean) ??
        outputSchema.parse(message)
      // A command that exits non-zero is no error to OpenClaw.
      const failed = message.isError || isError || Boolean(details?.exitCode)
      this.#steps.result(message.toolCallId, content, failed)
    }
    // Its own notices are filed as messages from the provider "openclaw".
    if (message?.role !== 'assistant' || message.provider === 'openclaw') return
    const { usage, stopReason, errorMessage, __openclaw } = message
    if (__openclaw?.runId) this.runIds.add(__openclaw.runId)
    if (usage && usage.inputTokens + usage.outputTokens > 0) this.calls.push(usage)
    if (!errorMessage && stopReason !== 'aborted') this.answeredAt = Date.parse(timestamp) || 0
    if (stopReason !== 'aborted') this.failure = stopReason === 'error' ? errorMessage : undefined
    this.#steps.say('note', errorMessage)
    for (const { data: block } of message.content.map((one) => blockSchema.safeParse(one))) {
      if (block?.type === 'toolCall') {
        const { id, name, arguments: input } = block
        const inner = name === 'tool_call' && wrappedCallSchema.safeParse(input).data
        if (inner) this.#steps.call(id, inner.id.replace(/^openclaw:core:/, ''), inner.args ?? {})
        else this.#steps.call(id, name, input)
      }
      if (block?.type !== 'text' || stopReason === 'error') continue
      this.lastText = block.text
      this.#steps.say('message', block.text)
    }
  }
}
