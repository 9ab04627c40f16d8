import type OpenAI from 'openai'
import { toResponseInputItems } from 'openai/lib/responses/ResponseInputItems'
import type { Call } from '../adapter.ts'
import { inputObject, parseInput } from '../calls.ts'
import { Rejection } from '../failure.ts'
import type { Message, Reply, Request } from '../model.ts'
import { responsesUsage } from '../usage.ts'

/** One request to the Responses API. */
export async function streamResponse(
  client: OpenAI,
  model: string,
  { system, messages, tools, maxOutputTokens }: Request,
  { onUsage }: Call,
): Promise<Reply | undefined> {
  const events = await client.responses.create({
    model,
    stream: true,
    instructions: system || undefined,
    input: messages.flatMap(toItems),
    // Strict mode, the default here, would make every optional parameter a required one.
    tools: tools.map((tool) => ({ type: 'function', strict: false, ...tool })),
    // The API refuses a smaller cap.
    max_output_tokens: Math.max(16, maxOutputTokens),
    store: false,
    include: ['reasoning.encrypted_content'],
  })

  for await (const event of events) {
    if (event.type === 'error') throw new Rejection(event)
    if (!('response' in event)) continue
    const { usage, error } = event.response
    if (usage) onUsage(responsesUsage(usage))
    if (event.type === 'response.failed') throw new Rejection(error)
    if (event.type === 'response.completed' || event.type === 'response.incomplete') {
      return toReply(event.response)
    }
  }
  return undefined
}

function toItems(message: Message): OpenAI.Responses.ResponseInputItem[] {
  if (message.role === 'user') return [{ role: 'user', content: message.text }]
  if (message.role === 'tool') {
    return message.results.map(({ id, output }) => ({
      type: 'function_call_output',
      call_id: id,
      output,
    }))
  }
  const { text, calls, native } = message.reply
  if (native) return toResponseInputItems(native as OpenAI.Responses.ResponseOutputItem[])
  return [
    ...(text ? [{ role: 'assistant' as const, content: text }] : []),
    ...calls.map((call) => ({
      type: 'function_call' as const,
      call_id: call.id,
      name: call.name,
      arguments: JSON.stringify(inputObject(call)),
    })),
  ]
}

function toReply({ output, status, incomplete_details }: OpenAI.Responses.Response): Reply {
  const parts = output.flatMap((item) => (item.type === 'message' ? item.content : []))
  const refused =
    incomplete_details?.reason === 'content_filter' || parts.some(({ type }) => type === 'refusal')
  return {
    text: parts.map((part) => (part.type === 'refusal' ? part.refusal : part.text)).join(''),
    calls: output
      .filter((item) => item.type === 'function_call')
      .map((item) => ({ id: item.call_id, name: item.name, input: parseInput(item.arguments) })),
    stop: refused ? 'refusal' : status === 'incomplete' ? 'length' : 'end',
    // The API refuses reasoning that nothing follows, which is how a cut-off reply can end.
    native: output.slice(0, output.findLastIndex(({ type }) => type !== 'reasoning') + 1),
  }
}
