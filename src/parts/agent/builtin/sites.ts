import { type CommandNode, type PipelineNode, parse, type Statement } from 'unbash'

/** A command or pipeline of a shell line whose failure the rest of the line could hide. */
export interface Site {
  pos: number
  end: number
  /** For each command of the pipeline. `question` says that exit code 1 is an answer. */
  parts: { text: string; question: boolean; watched: boolean }[]
}

const SWALLOWS = /^(echo|printf|true|:|cat|tail|head)$/
const QUESTIONS =
  /^(test|\[|[efz]?grep|rg|which|type|command|hash|pgrep|pkill|pidof|kill|cmp|diff|read)$/
// They steer the shell, or can't fail in a way that matters.
const UNWATCHED =
  /^(echo|printf|true|:|exit|return|break|continue|exec|set|shopt|alias|wait|local)$/
// Our probe would show in these, or change them.
const SELF_AWARE = /PIPESTATUS|BASH_COMMAND|\btrap\b|\bset +-\w*v|\balias\b/

/** What becomes of a failure. `fatal`: it is the shell's exit code. */
type Fate = 'handled' | 'fatal' | 'hidden'

/** Gives no site where the line hides no failure, or can't be parsed. */
export function sitesIn(source: string): Site[] {
  const script = parse(source)
  if (script.errors?.length || SELF_AWARE.test(source)) return []
  const sites: Site[] = []
  const textOf = ({ pos, end }: { pos: number; end: number }) => source.slice(pos, end)

  function visitAll(statements: readonly Statement[], outer: Fate): void {
    for (const [index, { command, background }] of statements.entries()) {
      if (background) continue
      const next = statements[index + 1]
      const inspected = next && textOf(next).includes('$?') && !swallows(next.command)
      const fate = outer === 'handled' || inspected ? 'handled' : next ? 'hidden' : outer
      if (command.type !== 'AndOr') {
        visit(command, fate)
        continue
      }
      for (const [place, operand] of command.commands.entries()) {
        const fallback = command.commands[command.operators.indexOf('||', place) + 1 || -1]
        const own = fallback && fate !== 'handled' && (swallows(fallback) ? 'hidden' : 'handled')
        visit(operand, own || fate)
      }
    }
  }

  function visit(node: PipelineNode, fate: Fate): void {
    const piped = node.type === 'Pipeline'
    if (piped && node.prefixes.some(({ type }) => type === 'Negation')) return
    const commands = piped ? node.commands : [node]
    // A bare `time` times nothing.
    if (commands.length === 0) return
    const bodies = commands.length === 1 ? bodiesOf(commands[0] as CommandNode) : []
    const loops = /^(For|While|ArithmeticFor)$/.test(unwrap(commands[0] as CommandNode).type)
    for (const body of bodies) visitAll(body, loops && fate === 'fatal' ? 'hidden' : fate)
    if (commands.length === 1 && commands[0]?.type !== 'Command') return
    const parts = commands.map((command, index) => {
      const name = nameOf(command)
      const hidden = index < commands.length - 1 ? fate !== 'handled' : fate === 'hidden'
      return {
        text: textOf(command),
        question: QUESTIONS.test(name),
        watched: hidden && !UNWATCHED.test(name),
      }
    })
    if (parts.some(({ watched }) => watched)) sites.push({ pos: node.pos, end: node.end, parts })
  }

  visitAll(script.commands, 'fatal')
  return sites
}

const unwrap = (node: CommandNode) => (node.type === 'Redirected' ? node.command : node)

const nameOf = (node: CommandNode) => (node.type === 'Command' && node.name?.value) || ''

/** Conditions are left out: a failure there is what the line asks about. */
function bodiesOf(given: CommandNode): (readonly Statement[])[] {
  const node = unwrap(given)
  if (node.type === 'If') {
    return [node.then, ...node.elif.map((elif) => elif.then), node.else].flatMap((list) =>
      list ? [list.commands] : [],
    )
  }
  if (node.type === 'Case') return node.items.map(({ body }) => body.commands)
  return 'body' in node && Object(node.body).type === 'CompoundList'
    ? [Object(node.body).commands]
    : []
}

/** Whether it only talks about a failure, or drops it, in place of doing something about it. */
function swallows(node: Statement['command']): boolean {
  if (node.type === 'Subshell' || node.type === 'BraceGroup') {
    return node.body.commands.every(({ command }) => swallows(command))
  }
  if (node.type !== 'Command') return false
  const name = nameOf(node)
  if (name === 'exit') return node.args[0]?.text === '0'
  // `echo x > file` makes the file that was missing.
  const writes = node.redirects.some(
    (one) =>
      one.type === 'Redirect' &&
      /^>>?$/.test(one.operator) &&
      !one.target?.value.startsWith('/dev/'),
  )
  return SWALLOWS.test(name) && !writes
}
