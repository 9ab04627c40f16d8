import type OpenAI from 'openai'
import type { Call } from '../adapter.ts'
import { inputObject, localId, parseInput } from '../calls.ts'
import { Rejection } from '../failure.ts'
import type { Message, Reply, Request } from '../model.ts'
import { chatUsage } from '../usage.ts'

/** What compatible servers add to a reply and want back: thinking, and signatures by call id. */
interface Native {
  reasoning?: string
  extras: Record<string, unknown>
}
type Delta = OpenAI.ChatCompletionChunk.Choice.Delta & { reasoning_content?: string | null }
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
      ...messages.flatMap(toParams),
    ],
    tools: tools.length ? tools.map((tool) => ({ type: 'function', function: tool })) : undefined,
  })

  const drafts: Draft[] = []
  let [text, refusal, reasoning] = ['', '', '']
  let reason: string | undefined
  for await (const { choices, usage } of chunks) {
    if (usage) onUsage(chatUsage(usage))
    const delta: Delta = choices?.[0]?.delta ?? {}
    text += delta.content ?? ''
    refusal += delta.refusal ?? ''
    reasoning += delta.reasoning_content ?? ''
    for (const call of delta.tool_calls ?? []) extend(drafts, call)
    reason = choices?.[0]?.finish_reason || reason
  }
  if (!reason) return undefined
  if (reason === 'error') throw new Rejection('The reply ended with finish_reason "error".')

  const native: Native = { reasoning: reasoning || undefined, extras: {} }
  const calls = drafts.map((draft, index) => {
    const id = draft.id || localId(request, index)
    if (draft.extra) native.extras[id] = draft.extra
    return { id, name: draft.name, input: parseInput(draft.json) }
  })
  const refused = reason === 'content_filter' || refusal !== ''
  const stop = refused ? 'refusal' : reason === 'length' ? 'length' : 'end'
  return { text: text + refusal, calls, stop, native }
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
  }
  return [param]
}
