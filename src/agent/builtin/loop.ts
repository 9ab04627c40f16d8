import { SetupError } from '../../errors.ts'
import { type Message, ModelError, type ToolResult } from '../../model/model.ts'
import type { AgentContext, AgentResult } from '../agent.ts'
import type { ModelCalls } from './calls.ts'
import { runTool, TOOL_SPECS } from './tools.ts'

export interface LoopSettings {
  system: string
  maxOutputTokens: number
  commandTimeMs: number
}

/** Asks the model and runs its tool calls until it makes none, or a limit is used up. */
export async function runLoop(
  model: ModelCalls,
  { system, maxOutputTokens, commandTimeMs }: LoopSettings,
  { prompt, number, limits, sandbox, signal, record, report }: AgentContext,
): Promise<AgentResult> {
  const { tokens = Infinity, iterations = Infinity, costUsd = Infinity } = limits
  const messages: Message[] = [{ role: 'user', text: prompt }]
  const exec: typeof sandbox.exec = (command) => sandbox.exec({ ...command, timeMs: commandTimeMs })
  let reply = ''
  let toolCalls = 0
  report({ toolCalls })

  try {
    while (true) {
      if (model.answered >= iterations) return { reply, termination: 'max_iterations' }
      if (model.tokens >= tokens) return { reply, termination: 'max_tokens' }
      if (model.costUsd >= costUsd) return { reply, termination: 'max_cost' }

      const answer = await model.complete({
        system,
        messages,
        tools: TOOL_SPECS,
        maxOutputTokens: Math.min(maxOutputTokens, tokens - model.tokens),
        trial: number,
      })
      reply = answer.text
      if (reply) record({ type: 'message', text: reply })
      signal.throwIfAborted()
      if (answer.stop === 'length') {
        return { reply, termination: 'max_tokens', detail: 'The reply was cut off.' }
      }
      if (answer.stop === 'refusal') {
        return { reply, termination: 'agent_error', detail: 'The model refused.' }
      }
      if (answer.calls.length === 0) return { reply }

      const results: ToolResult[] = []
      for (const call of answer.calls) {
        record({ type: 'tool_call', ...call })
        report({ toolCalls: ++toolCalls })
        const result = await runTool(call, exec)
        record({ type: 'tool_result', id: call.id, output: result.output, failed: result.failed })
        signal.throwIfAborted()
        results.push(result)
      }
      messages.push({ role: 'assistant', reply: answer }, { role: 'tool', results })
    }
  } catch (error) {
    if (signal.aborted) return { reply }
    if (error instanceof ModelError) return { reply, ...blame(error, model.answered) }
    throw error
  }
}

function blame({ kind, message, retryAfterMs }: ModelError, answered: number): AgentResult {
  if (kind === 'context') return { termination: 'max_tokens', detail: message }
  // The model has written nothing yet, so the fault is in the settings, and would score 0%.
  if (kind === 'request' && answered === 0) {
    throw new SetupError(`The first request was rejected; check the agent's settings. ${message}`)
  }
  if (kind === 'request' || kind === 'output')
    return { termination: 'agent_error', detail: message }
  return { termination: 'provider_error', detail: message, retryAfterMs }
}
