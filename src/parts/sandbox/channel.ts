import { Readable, type Writable } from 'node:stream'
import { quote } from '../../base/shell.ts'
import { Marks, newMark } from './marks.ts'
import { outputOf } from './output.ts'
import { type Exit, type LiveCommand, SandboxError } from './sandbox.ts'

const PATIENCE_MS = 5000

/** The streams of a command that runs in a sandbox. */
export interface Channel {
  stdin: Writable
  stdout: Readable
  stderr: Readable
  /** Its exit code, once its streams have been read to their end. */
  closed: Promise<number>
}

/** It reads one line, which keeps commands and secrets out of the host's process list. */
export const CHANNEL_SCRIPT = 'IFS= read -r line && eval "$line"'

export interface ChannelSandbox {
  workspace: string
  env: Record<string, string>
  /** Starts a shell that runs `CHANNEL_SCRIPT`, as the leader of a new process group. */
  open(): Channel
  kill(group: string): void
  /** Called once a command has begun. */
  onUse(): void
}

/** A shell line that runs a command in a new shell, with these variables. */
export function commandLine(run: string, env: Record<string, string>, workspace: string): string {
  const exports = Object.entries(env).map(([name, value]) => `export ${name}=${quote(value)}; `)
  return `${exports.join('')}cd ${quote(workspace)} && eval ${quote(run)}`
}

/**
 * Runs a command where all that we have is a shell's three streams. Marks in them tell its start
 * and its end, since a background process may hold them open, and since the program that carries
 * them has exit codes of its own.
 */
export function execOver(
  sandbox: ChannelSandbox,
  command: LiveCommand,
  signal?: AbortSignal,
): Promise<Exit> {
  const { stdin = '' } = command
  const live = stdin instanceof Readable
  const mark = newMark()
  const output = outputOf(command)
  const channel = sandbox.open()
  let group: string | undefined
  let code: number | undefined
  let drained = false
  let aborted = false
  let timer: NodeJS.Timeout | undefined

  return new Promise((resolve, reject) => {
    let settled = false
    function settle(exitCode: number): void {
      if (settled) return
      for (const marks of [out, err]) marks.flush()
      settled = true
      clearTimeout(timer)
      signal?.removeEventListener('abort', abort)
      const exit = output.exit(exitCode, aborted)
      const result = () => `${exit.stderr}${exit.stdout}`.trim() || `exit code ${exitCode}`
      if (group || signal?.aborted) resolve(exit)
      else reject(new SandboxError(`A command could not be started: ${result()}`))
    }
    function abort(): void {
      if (!signal?.aborted || code !== undefined) return
      aborted = true
      if (group) sandbox.kill(group)
      timer ??= setTimeout(() => settle(137), PATIENCE_MS)
    }
    const take = (chunk: Buffer) => settled || output.onStdout(chunk)
    const out = new Marks(mark, take, () => {
      drained = true
      if (code !== undefined) settle(code)
    })
    const err = new Marks(
      mark,
      (chunk) => settled || output.onStderr(chunk),
      (value) => {
        if (group === undefined) {
          group = value
          sandbox.onUse()
          return abort()
        }
        code = Number(value)
        if (live) stdin.unpipe(channel.stdin)
        if (live) channel.stdin.end()
        if (drained) settle(code)
      },
    )

    signal?.addEventListener('abort', abort)
    // Holding back what might begin a mark would stall a conversation.
    channel.stdout.on('data', live ? take : (chunk) => out.add(chunk))
    channel.stderr.on('data', (chunk) => err.add(chunk))
    channel.closed.then((own) => settle(code ?? own))
    const inner = commandLine(command.run, { ...sandbox.env, ...command.env }, sandbox.workspace)
    channel.stdin.on('error', () => {}).write(oneLine(wrapped(inner, mark, live)))
    if (live) stdin.pipe(channel.stdin)
    else channel.stdin.end(stdin)
  })
}

// The `cat`s give the command real pipes, which it can open again as /dev/stdout, and keep those
// open for its background processes. It gets a shell of its own, so that `$$` is its to kill.
function wrapped(inner: string, mark: string, live: boolean): string {
  return `unset line; printf '%s%s\\n' ${quote(mark)} $$ >&2
{ ulimit -c 0; echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null
job=${quote(inner)}
command -p cat | { { {
printf %s "$job" | { "$0" -c 'eval "$(command -p cat <&4)" 4<&-' 4<&0 <&5 2>&6 5<&- 6>&-; code=$?
printf '%s%s\\n' ${quote(mark)} $code >&6; } 2>/dev/null
${live ? ':' : `printf '%s\\n' ${quote(mark)}`}
} 5<&0 6>&2; } 2>&1 >&3 3>&- | command -p cat >&2 3>&-; } 3>&1 | command -p cat`
}

function oneLine(script: string): string {
  return `nl=$(printf '\\n.'); nl=\${nl%.}; eval ${quote(script).replaceAll('\n', `'"$nl"'`)}\n`
}
