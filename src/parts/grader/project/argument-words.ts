// Splits a task's `args`, for runners that must know what they say.
import { parse, type Word } from 'unbash'

/** `text` is a word as it was written, and `value` is what the program gets. */
export type Argument = Pick<Word, 'text' | 'value'>

export function argumentWords(args: string): Argument[] {
  const command = parse(`runner ${args}`).commands[0]?.command
  return command?.type === 'Command' ? command.suffix.filter((word) => word.type === 'Word') : []
}

export const shellText = (words: Argument[]) => words.map(({ text }) => text).join(' ')
