import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync } from 'node:fs'
import type { Socket } from 'node:net'
import { constants, totalmem } from 'node:os'
import { Readable, type Writable } from 'node:stream'
import { setImmediate, setTimeout } from 'node:timers/promises'
import { messageOf } from '../../base/errors.ts'
import type { Intake } from '../../base/files/intake.ts'
import type { Tree } from '../../base/files/tree.ts'
import { quote } from '../../base/shell.ts'
import { isAlive } from './child.ts'
import type { HostFiles } from './layers.ts'
import { type CommandOutput, outputOf } from './output.ts'
import type { RescuePlan } from './sandbox.ts'
import { type Exit, type LiveCommand, type Sandbox, SandboxError } from './sandbox.ts'
import { openInput, openPipe } from './stdio.ts'

const PATIENCE_MS = 5000

// Descriptors that Vitest inherited, from an editor or a CI runner, would lead out of the sandbox.
// Only bash can close those above 9.
export const CLOSE_INHERITED = `if [ "$BASH" ] && cd /dev/fd; then for f in *; do [ "$f" -le 4 ] || eval "exec $f>&-"; done; unset f; cd /; fi`

/**
 * The keeper is a shell that lives as long as its sandbox. It ends each process group that it is
 * sent, and leaves this loop when its stdin closes, which also happens if we are killed. It must
 * outlive us to do that, so it is spawned by hand and not through execa.
 */
export const KEEPER_LOOP = `trap '' HUP INT QUIT ABRT USR1 USR2 PIPE ALRM TERM
${CLOSE_INHERITED}
echo ready
while read -r group; do kill -s KILL -- "-$group" 2>/dev/null; done`

// One line, so that the shell's messages give the command's own line numbers.
const PRELUDE = [
  'echo $$ >&3; exec 3>&-',
  CLOSE_INHERITED,
  // A runaway agent must run out of memory itself, before the machine or the runner does.
  `{ ulimit -c 0; ulimit -d ${Math.floor(totalmem() / 2048)}; } 2>/dev/null`,
  '{ echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null',
].join('; ')

export interface KeptOptions {
  keeper: ChildProcess
  files: HostFiles
  workspace: string
  support: string
  /** Runs a shell in the sandbox as the leader of a new process group. */
  shell: [string, ...string[]]
  env: Record<string, string>
}

/** A sandbox whose files are on this machine, and whose processes end with its keeper. */
export class KeptSandbox implements Sandbox {
  readonly workspace: string
  readonly support: string
  readonly hostFolder: string
  readonly #options: KeptOptions
  readonly #children = new Set<ChildProcess>()
  readonly #readers = new Set<Socket>()
  #used = false
  #ended: Promise<void> | undefined

  constructor(options: KeptOptions) {
    this.#options = options
    this.workspace = options.workspace
    this.support = options.support
    this.hostFolder = options.files.folder
    options.keeper.stdin?.on('error', () => {})
  }

  async exec(command: LiveCommand, signal?: AbortSignal): Promise<Exit> {
    if (this.#ended || !isAlive(this.#options.keeper)) {
      throw new SandboxError('The sandbox has ended.', this.#used)
    }
    const output = outputOf(command)
    let group = ''
    let aborted = false
    let child: ChildProcess | undefined
    const kill = () => {
      if (!group || !signal?.aborted || !child || !isAlive(child)) return
      aborted = true
      this.#options.keeper.stdin?.write(`${group}\n`)
      child.kill('SIGCONT')
    }
    try {
      child = this.#spawn(command, output)
      child.stdio[3]?.once('data', (pid: Buffer) => {
        group = pid.toString().trim()
        this.#used = true
        kill()
      })
      signal?.addEventListener('abort', kill)
      await once(child, 'exit')
    } catch (error) {
      throw new SandboxError(`A command could not be started: ${messageOf(error)}`, this.#used)
    } finally {
      signal?.removeEventListener('abort', kill)
      if (child) this.#children.delete(child)
    }
    // A background process may hold the pipes open for good. All that the command wrote is in
    // them by now, and two turns of the event loop read it.
    await setImmediate()
    await setImmediate()
    const code = child.exitCode ?? 128 + constants.signals[child.signalCode ?? 'SIGKILL']
    const exit = output.exit(code, aborted)
    if (group || signal?.aborted) return exit
    throw new SandboxError(`A command could not be started: ${exit.stderr.trim()}`, this.#used)
  }

  async copyOut(intake?: Intake): Promise<Tree> {
    await this.#end()
    return this.#options.files.read(intake)
  }

  rescuePlan(): RescuePlan {
    return this.#options.files.rescuePlan()
  }

  async close(): Promise<void> {
    await this.#end()
    await this.#options.files.remove()
  }

  #spawn(command: LiveCommand, output: CommandOutput): ChildProcess {
    const [program, ...args] = this.#options.shell
    // The line comes through a descriptor, since an argument can't pass 128 KiB.
    const line = '"$(command -p cat <&4 || echo exit 126)"'
    const script = `${PRELUDE}; cd ${quote(this.workspace)} && eval ${line} 4<&-`
    const { stdin = '' } = command
    const fds: number[] = []
    const lend = (fd: number) => {
      fds.push(fd)
      return fd
    }
    try {
      // execa waits for a child's streams to close, which a background process can put off for good.
      const child = spawn(program, [...args, '-c', script], {
        cwd: '/',
        env: { ...this.#options.env, ...command.env },
        detached: true,
        stdio: [
          stdin instanceof Readable ? 'pipe' : lend(openInput(stdin)),
          lend(this.#pipeInto(output.onStdout)),
          lend(this.#pipeInto(output.onStderr)),
          'pipe',
          lend(openInput(command.run)),
        ],
      })
      this.#children.add(child)
      if (stdin instanceof Readable) stdin.pipe(child.stdin as Writable).on('error', () => {})
      return child
    } finally {
      for (const fd of fds) closeSync(fd)
    }
  }

  #pipeInto(take: (chunk: Buffer) => void): number {
    const { fd, reader } = openPipe()
    this.#readers.add(reader)
    reader.on('data', take)
    reader.on('error', () => {}).on('close', () => this.#readers.delete(reader))
    return fd
  }

  #end(): Promise<void> {
    this.#ended ??= this.#endProcesses()
    return this.#ended
  }

  async #endProcesses(): Promise<void> {
    const { keeper } = this.#options
    if (isAlive(keeper)) {
      const exited = once(keeper, 'exit')
      keeper.stdin?.end()
      // nsenter stops itself when its command is stopped, and would then never reap it.
      for (const child of this.#children) child.kill('SIGCONT')
      await Promise.race([exited, setTimeout(PATIENCE_MS, undefined, { ref: false })])
      keeper.kill('SIGKILL')
    }
    for (const child of this.#children) child.kill('SIGKILL')
    for (const reader of this.#readers) reader.destroy()
  }
}

/** Resolves with all that the keeper has printed, once it says that it is ready. */
export function keeperReady(keeper: ChildProcess): Promise<string> {
  return new Promise((resolve, reject) => {
    let stdout = ''
    let stderr = ''
    keeper.stdout?.on('data', (chunk) => {
      stdout += chunk
      if (stdout.endsWith('ready\n')) resolve(stdout)
    })
    keeper.stderr?.on('data', (chunk) => {
      stderr += chunk
    })
    keeper.on('error', (error) => reject(new SandboxError(error.message)))
    keeper.on('close', (code) => reject(new SandboxError(stderr.trim() || `exit code ${code}`)))
  })
}
