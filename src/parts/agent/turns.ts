import type { AgentResult, TrialContext } from './agent.ts'

/** Sends the prompt, and then each follow-up message for as long as the turns complete. */
export async function converse(
  { prompt, turns, signal, record }: Pick<TrialContext, 'prompt' | 'turns' | 'signal' | 'record'>,
  send: (message: string) => Promise<AgentResult>,
): Promise<AgentResult> {
  let result = await send(prompt)
  for (const text of turns) {
    if ((result.termination ?? 'completed') !== 'completed' || signal.aborted) break
    record({ type: 'turn', text, answered: result.reply ?? null })
    result = await send(text)
  }
  return result
}
