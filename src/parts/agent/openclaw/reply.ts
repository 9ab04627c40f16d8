import { sum } from 'simple-statistics'
import { z } from 'zod'
import { parseJson } from '../../../base/lines.ts'
import type { Usage } from '../../provider/model.ts'
import type { Exit } from '../../sandbox/sandbox.ts'
import type { AgentResult } from '../agent.ts'
import { COMPLAINT, exitOf } from '../exit.ts'

const tokens = z.number().nonnegative().catch(0)

/** Its `input` leaves out cached tokens, and its `total` has covered only the last call. */
export const usageSchema = z
  .object({ input: tokens, output: tokens, cacheRead: tokens, cacheWrite: tokens })
  .transform(
    ({ input, output, cacheRead, cacheWrite }): Usage => ({
      inputTokens: input + cacheRead + cacheWrite,
      cacheReadTokens: cacheRead,
      cacheWriteTokens: cacheWrite,
      outputTokens: output,
    }),
  )

const errorSchema = z.object({ kind: z.string().optional(), message: z.string().catch('') })

const turnSchema = z.object({
  payloads: z
    .array(z.object({ text: z.string().nullish(), isError: z.boolean().optional() }))
    .catch([]),
  meta: z.object({
    aborted: z.boolean().optional(),
    timeoutPhase: z.string().optional(),
    stopReason: z.string().optional(),
    finalAssistantVisibleText: z.string().optional(),
    error: errorSchema.optional(),
    toolSummary: z.object({ calls: z.number() }).optional(),
    systemPromptReport: z
      .object({ tools: z.object({ entries: z.array(z.unknown()) }) })
      .optional()
      .catch(undefined),
    agentMeta: z
      .object({ usage: usageSchema.optional(), assistantTurns: z.number().optional() })
      .optional(),
  }),
})

const documentSchema = z.object({
  runId: z.string().optional(),
  status: z.string().optional(),
  error: errorSchema.optional(),
  result: z.unknown().optional(),
})

/** What one `openclaw agent --json` said, through its gateway or with `--local`. */
export interface OpenclawReply {
  ending: AgentResult
  /** OpenClaw could not reach its own gateway, or lost it. */
  unreachable: boolean
  /** The turns that its output and its log name. */
  runIds: string[]
  usage?: Usage
  iterations?: number
  toolCalls?: number
  /** The model was offered no tool at all. */
  toolless?: boolean
}

const PROVIDER_FAILURE = new RegExp(
  [
    /\bHTTP (30\d|40[1-378]|429|5\d\d)\b|^(30\d|40[1-378]|429|5\d\d) |^(HTTP )?4\d\d:? <(!doctype|html)/,
    /rate[- ]limit(ed| reached)|temporarily overloaded|returned an internal error/,
    /provider auth\/billing failure|billing error|LLM request unauthorized|budget[_ ]exceeded|budget has been exceeded/,
    /LLM request timed out|(network connection|^Connection|reported a network) error/,
    /connection (refused by the provider|was interrupted)|provider endpoint is unreachable/,
    /DNS lookup for the provider|TLS certificate validation|proxy or tunnel configuration/,
    // The second is how OpenShell's proxy ends a stream that broke, or fell silent for two minutes.
    /invalid streaming response|response truncated: (upstream|chunk idle)/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'i',
)
const FULL_CONTEXT = /context overflow|prompt is too long|maximum context length/i

/** For OpenClaw's own error messages only, never for what a model or a tool wrote. */
export function endingOfError(message: string): AgentResult {
  const detail = message.slice(0, 1000)
  if (FULL_CONTEXT.test(message)) return { termination: 'max_tokens', detail }
  if (!PROVIDER_FAILURE.test(message)) return { termination: 'agent_error', detail }
  // After one 401, it refuses the key for about a minute.
  const retryAfterMs = /HTTP 401|auth\/billing/.test(message) ? 60_000 : undefined
  return { termination: 'provider_error', detail, retryAfterMs }
}

/** A run gets this line if it ends well, however many model calls it made. */
export function loggedRuns(log: string): string[] {
  return [...log.matchAll(/\[agent\] run ([\w-]+) ended/g)].flatMap(([, id]) => id ?? [])
}

/** A timeout has exited 0, and an abandoned turn has had the status "ok", so neither is trusted. */
export function readReply({
  code,
  stdout,
  stderr,
}: Pick<Exit, 'code' | 'stdout' | 'stderr'>): OpenclawReply {
  const json = parseJson(stdout.slice(Math.max(0, stdout.search(/^\{/m))))
  const document = documentSchema.safeParse(json).data
  const turn = turnSchema.safeParse(document?.result ?? json).data
  const runIds = [document?.runId ?? [], loggedRuns(stderr)].flat()
  if (!turn) {
    const message = document?.error?.message ?? /^(?:\w*Error: )+(.*)/m.exec(stderr)?.[1]
    const crashed = {
      termination: 'agent_error',
      detail: exitOf('OpenClaw', code, stderr, COMPLAINT),
    } as const
    const unreachable = /^Gateway not reachable/.test(message ?? '')
    return { ending: message ? endingOfError(message) : crashed, unreachable, runIds }
  }
  const { agentMeta, toolSummary, systemPromptReport } = turn.meta
  return {
    ending: endingOf(turn, document?.status ?? 'ok'),
    unreachable: false,
    runIds,
    usage: agentMeta?.usage,
    iterations: agentMeta?.assistantTurns,
    toolCalls: toolSummary?.calls ?? 0,
    toolless: !toolSummary && systemPromptReport?.tools.entries.length === 0,
  }
}

/** The replies of a conversation's turns as one, which ends as the last does. */
export function joinReplies(replies: OpenclawReply[]): OpenclawReply | undefined {
  const last = replies.at(-1)
  if (!last || replies.length === 1) return last
  const usages = replies.flatMap(({ usage }) => usage ?? [])
  const total = (field: keyof Usage) => sum(usages.map((usage) => Number(usage[field])))
  return {
    ...last,
    runIds: replies.flatMap(({ runIds }) => runIds),
    usage: last.usage && {
      inputTokens: total('inputTokens'),
      outputTokens: total('outputTokens'),
      cacheReadTokens: total('cacheReadTokens'),
      cacheWriteTokens: total('cacheWriteTokens'),
    },
    iterations: sum(replies.map(({ iterations = 0 }) => iterations)),
    toolCalls: sum(replies.map(({ toolCalls = 0 }) => toolCalls)),
    toolless: replies.some(({ toolless }) => toolless),
  }
}

function endingOf({ payloads, meta }: z.output<typeof turnSchema>, status: string): AgentResult {
  if (status === 'timeout' || meta.timeoutPhase) return { termination: 'timeout' }
  const last = payloads.at(-1)
  const texts = payloads.flatMap(({ text, isError }) => (isError ? [] : (text ?? [])))
  const reply = meta.finalAssistantVisibleText ?? texts.join('\n')
  if (meta.stopReason === 'length') {
    return { reply, termination: 'max_tokens', detail: 'The reply was cut off.' }
  }
  if (meta.error) return endingOfError(meta.error.message || String(meta.error.kind))
  if (meta.stopReason === 'error')
    return endingOfError(last?.isError ? `${last.text}` : 'The turn failed.')
  if (status === 'ok' && !meta.aborted) return { reply }
  const detail = `OpenClaw's turn ended as ${meta.aborted ? 'aborted' : status}.`
  return { reply, termination: 'agent_error', detail }
}
