import type { Request, ToolCall } from './model.ts'

/** A call's input from the JSON text that the model streamed. */
export function parseInput(text: string): unknown {
  if (text.trim() === '') return {}
  try {
    return JSON.parse(text)
  } catch {
    return text
  }
}

/** A call's input for the history, where providers refuse anything but an object. */
export function inputObject({ input }: Pick<ToolCall, 'input'>): Record<string, unknown> {
  return typeof input === 'object' && !Array.isArray(input) ? { ...input } : {}
}

/** An id for a call that came without one, unique within the conversation. */
export function localId(request: Request, index: number): string {
  return `local_${request.messages.length}_${index}`
}

/** The id as the provider gave it, if it gave one. */
export function providerId(id: string): string | undefined {
  return id.startsWith('local_') ? undefined : id
}
