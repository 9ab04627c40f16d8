// Reads and edits go.mod and go.work, which share one syntax.

export interface Directive {
  /** Such as `require`. Each line of a block is a directive with the block's verb. */
  verb: string
  /** The words after the verb, without quotes. */
  words: string[]
  /** The index of its line. */
  line: number
}

const WORD = /\/\/.*|"(?:[^"\\]|\\.)*"|`[^`]*`|[()]|(?:(?!\/\/)[^\s()])+/gs

export function directivesOf(text = ''): Directive[] {
  const directives: Directive[] = []
  let block: string | undefined
  for (const [line, content] of text.split('\n').entries()) {
    const words = (content.match(WORD) ?? []).filter((word) => !word.startsWith('//'))
    const [first, ...rest] = words
    if (first === undefined) continue
    if (first === ')') block = undefined
    else if (block) directives.push({ verb: block, words: words.map(unquoted), line })
    else if (rest[0] !== '(') directives.push({ verb: first, words: rest.map(unquoted), line })
    else if (rest[1] !== ')') block = first
  }
  return directives
}

const ESCAPE = /\\(?:x(\w{2})|u(\w{4})|U0{2}(\w{6})|([0-7]{3})|(.))/g

function unquoted(word: string): string {
  if (!/^["`]/.test(word)) return word
  return word.slice(1, -1).replace(ESCAPE, (_, byte, short, long, octal, plain) => {
    if (plain) return plain
    return String.fromCharCode(Number.parseInt(byte ?? short ?? long ?? octal, octal ? 8 : 16))
  })
}

export const directivesNamed = (text: string | undefined, verb: string) =>
  directivesOf(text).filter((directive) => directive.verb === verb)

/** The word after a verb that a file has once, such as `module` or `go`. */
export const directiveOf = (text: string | undefined, verb: string) =>
  directivesNamed(text, verb)[0]?.words[0]

/** The version of each module that a go.mod requires. */
export function requirementsOf(text: string | undefined): Map<string, string> {
  return new Map(
    directivesNamed(text, 'require').map(({ words: [path = '', version = ''] }) => [path, version]),
  )
}

/** Puts the directives of `source` that `isTaken` picks in place of those in `text`. */
export function withDirectivesOf(
  source: string | undefined,
  text: string,
  isTaken: (directive: Directive) => boolean,
): string {
  const [added, removed] = [
    directivesOf(source).filter(isTaken),
    directivesOf(text).filter(isTaken),
  ]
  const printed = (directives: Directive[]) => directives.map(print).sort().join('')
  if (printed(added) === printed(removed)) return text
  const kept = text.split('\n').filter((_, at) => !removed.some(({ line }) => line === at))
  return `${kept.join('\n')}\n${added.map(print).join('')}`
}

function print({ verb, words }: Directive): string {
  const quoted = words.map((word) => (/[\s"()]|\/\//.test(word) ? JSON.stringify(word) : word))
  return `${verb} ${quoted.join(' ')}\n`
}
