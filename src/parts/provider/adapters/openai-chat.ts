import type OpenAI from 'openai'
import type { Call } from '../adapter.ts'
import { inputObject, localId, parseInput } from '../calls.ts'
import { Rejection } from '../failure.ts'
import type { Message, Reply, Request } from '../model.ts'
import { chatUsage } from '../usage.ts'

/** What compatible servers add to a reply and want back: thinking, and signatures by call id. */
interface Native {
  reasoning?: string
  details?: ReasoningDetail[]
  extras: Record<string, unknown>
}
/** OpenRouter's form of thinking. A text or summary comes in pieces, with its signature last. */
type ReasoningDetail = { type?: string; index?: number; text?: string; summary?: string }
type Delta = OpenAI.ChatCompletionChunk.Choice.Delta & {
  reasoning_content?: string | null
  reasoning_details?: ReasoningDetail[] | null
}
type CallDelta = OpenAI.ChatCompletionChunk.Choice.Delta.ToolCall & { extra_content?: unknown }

interface Draft {
  index: number
  id: string
  name: string
  json: string
  extra?: unknown
}

/** One request to Chat Completions. `fixed` holds the model and the output cap. */
export async function streamChat(
  client: OpenAI,
  fixed: { model: string },
  request: Request,
  { sampling, onUsage }: Call,
): Promise<Reply | undefined> {
  const { system, messages, tools } = request
  const chunks = await client.chat.completions.create({
    ...fixed,
    ...sampling,
    stream: true,
    stream_options: { include_usage: true },
    messages: [
      ...(system ? [{ role: 'system' as const, content: system }] : []),
      ...withCaching(messages.flatMap(toParams), fixed.model),
    ],
    tools: tools.length ? tools.map((tool) => ({ type: 'function', function: tool })) : undefined,
  })

  const drafts: Draft[] = []
  const details: ReasoningDetail[] = []
  let [text, refusal, reasoning] = ['', '', '']
  let reason: string | undefined
  for await (const { choices, usage } of chunks) {
    if (usage) onUsage(chatUsage(usage))
    const delta: Delta = choices?.[0]?.delta ?? {}
    text += delta.content ?? ''
    refusal += delta.refusal ?? ''
    reasoning += delta.reasoning_content ?? ''
    for (const detail of [delta.reasoning_details ?? []].flat()) addDetail(details, detail)
    for (const call of delta.tool_calls ?? []) extend(drafts, call)
    reason = choices?.[0]?.finish_reason || reason
  }
  if (!reason) return undefined
  if (reason === 'error') throw new Rejection('The reply ended with finish_reason "error".')

  const native: Native = { reasoning: reasoning || undefined, extras: {} }
  if (details.length > 0) native.details = details
  const calls = drafts.map((draft, index) => {
    const id = draft.id || localId(request, index)
    if (draft.extra) native.extras[id] = draft.extra
    return { id, name: draft.name, input: parseInput(draft.json) }
  })
  const refused = reason === 'content_filter' || refusal !== ''
  const stop = refused ? 'refusal' : reason === 'length' ? 'length' : 'end'
  return { text: text + refusal, calls, stop, native }
}

function addDetail(details: ReasoningDetail[], piece: ReasoningDetail): void {
  const last = details.at(-1)
  const field = ({ 'reasoning.text': 'text', 'reasoning.summary': 'summary' } as const)[
    piece?.type as 'reasoning.text' | 'reasoning.summary'
  ]
  if (!field || !last || last.type !== piece.type || last.index !== piece.index) {
    details.push(piece)
    return
  }
  const given = Object.entries(piece).filter(([, value]) => value)
  const joined = (last[field] ?? '') + (piece[field] ?? '')
  Object.assign(last, Object.fromEntries(given), { [field]: joined })
}

/** Claude caches a history only when asked, behind a compatible server too. */
function withCaching(history: OpenAI.ChatCompletionMessageParam[], model: string) {
  const last = history.at(-1)
  if (!/claude/i.test(model) || last?.role !== 'tool' || !last.content) return history
  const part = {
    type: 'text' as const,
    text: String(last.content),
    cache_control: { type: 'ephemeral' },
  }
  return history.with(-1, { ...last, content: [part] })
}

function extend(drafts: Draft[], { index, id, function: part, extra_content }: CallDelta) {
  let draft = drafts.findLast((known) => known.index === index)
  // Some servers give every call the same index, and tell them apart by id alone.
  if (!draft || (id && draft.id && id !== draft.id && part?.name)) {
    draft = { index, id: '', name: '', json: '' }
    drafts.push(draft)
  }
  draft.id ||= id ?? ''
  draft.name ||= part?.name ?? ''
  draft.json += part?.arguments ?? ''
  draft.extra ??= extra_content
}

function toParams(message: Message): OpenAI.ChatCompletionMessageParam[] {
  if (message.role === 'user') return [{ role: 'user', content: message.text }]
  if (message.role === 'tool') {
    return message.results.map(({ id, output }) => ({
      role: 'tool',
      tool_call_id: id,
      content: output,
    }))
  }
  const { text, calls } = message.reply
  const native = message.reply.native as Native | undefined
  const toolCalls = calls.map((call) => ({
    id: call.id,
    type: 'function' as const,
    function: { name: call.name, arguments: JSON.stringify(inputObject(call)) },
    extra_content: native?.extras[call.id],
  }))
  const param = {
    role: 'assistant' as const,
    content: text || (calls.length ? null : ''),
    tool_calls: calls.length ? toolCalls : undefined,
    reasoning_content: native?.reasoning,
    reasoning_details: native?.details,
  }
  return [param]
}
