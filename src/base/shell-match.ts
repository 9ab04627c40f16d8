// Tells what a shell line runs from what it only mentions.

import { type Command, parse } from 'unbash'

const TAKES_TEXT =
  /(^|\/)(echo|printf|[ef]?grep|rg|cat|head|tail|less|ls|wc|sed|awk|which|type|man|apply_patch)$/
const SHELL = /(^|\/)(ba|z|da)?sh$/

/** The simple commands of a line, those in loops and substitutions too. */
export const simpleCommandsOf = (line: string) => commandsIn(parse(line))

function commandsIn(node: unknown): Command[] {
  if (typeof node !== 'object' || node === null) return []
  // The parser makes a word's parts only when they are asked for.
  const { toJSON } = node as { toJSON?(): object }
  const own = 'type' in node && node.type === 'Command' ? [node as Command] : []
  return [...own, ...Object.values(toJSON?.call(node) ?? node).flatMap(commandsIn)]
}

/** Whether a match starts in a command, and not in a comment, a here-document or a text argument. */
export function runsMatch(line: string, pattern: RegExp): boolean {
  const global = new RegExp(pattern, `${pattern.flags.replace(/[gy]/g, '')}g`)
  return simpleCommandsOf(line).some((command) => {
    const { pos, end, name, redirects } = command
    const texts = textArgumentsOf(command)
    const starts = (from: number, to?: number) =>
      [...line.slice(from, to).matchAll(global)].map(({ index }) => from + index)
    // A pattern may be anchored to the command, or go on into the next one.
    const lineEnd = `${line}\n`.indexOf('\n', end)
    const found = [...starts(pos, end), ...starts(name?.pos ?? pos, end), ...starts(pos, lineEnd)]
    if (found.some((at) => at < end && !texts.some((text) => at >= text.pos && at < text.end)))
      return true
    return (
      SHELL.test(name?.value ?? '') &&
      redirects.some((one) => one.type === 'HereDoc' && runsMatch(one.body.text, pattern))
    )
  })
}

function textArgumentsOf({ name, args }: Command) {
  const words = args.filter((arg) => arg.type === 'Word')
  if (TAKES_TEXT.test(name?.value ?? '')) return words
  const packagesFrom = words.findIndex(({ value }) => /^(install|add)$/.test(value))
  return words.filter(({ value }, index) => {
    const isScript = /^-\w*c$/.test(words[index - 1]?.value ?? '')
    const isPackage = packagesFrom >= 0 && index > packagesFrom && !value.startsWith('-')
    return isPackage || (/\s/.test(value) && !isScript)
  })
}

/** Matches these words whole, whatever the spaces between them. */
export function patternOfWords(words: string): RegExp {
  const literal = words
    .trim()
    .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
    .replace(/\s+/g, '\\s+')
  const [before, after] = [/^\s*[\w-]/.test(words), /\w\s*$/.test(words)]
  return new RegExp(`${before ? '(?<![\\w.-])' : ''}${literal}${after ? '(?![\\w.:-])' : ''}`)
}
