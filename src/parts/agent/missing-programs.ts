// Finds the programs that a user's shell line names and its sandbox lacks, before the line runs.
// An exit code of 127 can't tell that by itself, since an agent can give any.

import { parse, type Command as ShellCommand } from 'unbash'
import { StartError } from '../../base/errors.ts'

const SETS_UP = /^(cd|export|set|)$/
// None of these can put a program on PATH.
const MAKES_NO_PROGRAM = /^(cat|echo|printf|read|mkdir|sleep|touch|true|:)$/
const BUILTIN = /^(echo|printf|read|true|false|:|exit|test|\[|kill|wait|eval|trap|\.|source)$/
const WRAPPER = /^(exec|env|nohup|nice|setsid|timeout)$/
const INTERPRETER = /^(node|python[\d.]*|(ba|z)?sh|ruby|perl|bun|tsx)$/

const FUNCTIONS = `program() {
  found=$(command -v "$2") || { echo "$1 $2"; return; }
  case $found in */*) ;; *) return;; esac
  [ -x "$found" ] || { echo "$1 $2, which is not executable"; return; }
  [ "$(head -c 2 "$found")" = '#!' ] || return
  read -r first second _ <<END
$(head -n 1 "$found" | cut -c 3-)
END
  case $first:$second in */env:[!-]*) first=$second;; esac
  command -v "$first" >/dev/null || echo "$1 $first, which $2 starts with"
}
script() { [ -e "$2" ] || echo "$1 $2"; }`

/** A `certain` one is sure to be missing when its turn comes. The line itself may make any other. */
export interface MissingProgram {
  name: string
  certain: boolean
}

/** A script that prints what the line lacks. It runs nothing of the line but its `cd` and `export`. */
export function probeFor(line: string): string | undefined {
  const { commands, errors } = parse(line)
  if (errors?.length) return undefined
  const steps = commands.flatMap(({ command }) =>
    command.type === 'AndOr' && !command.operators.includes('||') ? command.commands : command,
  )
  const lines: string[] = []
  let [filesKnown, programsKnown] = [true, true]
  for (const step of steps) {
    const parts = step.type === 'Pipeline' ? step.commands : [step]
    const plain = parts.filter(
      (part): part is ShellCommand =>
        part.type === 'Command' &&
        ![part.name, ...part.prefix].some(
          (word) => word && runsCode(line.slice(word.pos, word.end)),
        ),
    )
    const names = plain.map(({ name }) => name?.value ?? '')
    const all = (pattern: RegExp) =>
      plain.length === parts.length && names.every((name) => pattern.test(name))
    const text = line.slice(step.pos, step.end)
    if (all(SETS_UP) && !runsCode(text) && plain[0]?.redirects.length === 0) {
      if (names[0] !== 'set') lines.push(`${text} || exit`)
      continue
    }
    lines.push(...plain.flatMap((command) => checksOf(command, line, filesKnown, programsKnown)))
    filesKnown = false
    programsKnown &&= all(MAKES_NO_PROGRAM)
  }
  return lines.some((one) => one.startsWith('(')) ? [FUNCTIONS, ...lines].join('\n') : undefined
}

const runsCode = (text: string) => /\$\(|`|[<>]\(/.test(text)

function checksOf(
  command: ShellCommand,
  line: string,
  filesKnown: boolean,
  programsKnown: boolean,
) {
  const textOf = ({ pos, end }: { pos: number; end: number }) => line.slice(pos, end)
  const variables = command.prefix.filter(({ type }) => type === 'Assignment').map(textOf)
  const words = [command.name ?? [], command.args].flat().map(textOf)
  while (WRAPPER.test(words[0] ?? '')) {
    words.shift()
    while (/^\w+=/.test(words[0] ?? '')) variables.push(words.shift() as string)
    if (/^[\d.]+[smhd]?$/.test(words[0] ?? '')) words.shift()
  }
  const [program = '', argument = ''] = words
  const unknowable = program.startsWith('-') || runsCode([...variables, program].join(' '))
  if (!program || BUILTIN.test(program) || SETS_UP.test(program) || unknowable) return []
  const isScript =
    INTERPRETER.test(program) &&
    /^[^-].*\.\w+["']?$/.test(argument) &&
    !runsCode(argument) &&
    !/\s/.test(argument)
  // A variable may have been set by a part of the line that the probe leaves out.
  const sure = (word: string, known: boolean) => Number(filesKnown || (known && !/[/$]/.test(word)))
  const checks = [
    `program ${sure(program, programsKnown)} ${program}`,
    ...(isScript ? [`script ${Number(filesKnown)} ${argument}`] : []),
  ]
  return `( ${[...variables, ...checks].join('; ')} )`
}

export function readProbe(stdout: string): MissingProgram[] {
  return [...stdout.matchAll(/^([01]) (.+)$/gm)].map(([, certain, name = '']) => ({
    name,
    certain: certain === '1',
  }))
}

export const missingProgramError = ({ name }: MissingProgram) =>
  new StartError(
    `The command can't run ${name}: the sandbox has no such file or program. Correct the name, or bring it in with the command's mount, the arm's files or the task's tools.`,
  )
