import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import type { Readable } from 'node:stream'
import { withDeadline } from '../../../base/deadline.ts'
import { SetupError } from '../../../base/errors.ts'
import { findProgram, resolveUserPath } from '../../../base/files/paths.ts'
import { runProgram } from '../../../base/program.ts'
import { quote } from '../../../base/shell.ts'
import type { BackendContext } from '../backend.ts'
import { fromExeca, lastWords, type ProcessResult } from '../child.ts'

const ANSWER_MS = 30_000

/** A container engine, through its command line, which knows the user's contexts and logins. */
export class Engine {
  readonly #program: string
  readonly #env: NodeJS.ProcessEnv
  readonly podman: boolean

  constructor(program: string, env: NodeJS.ProcessEnv, podman: boolean) {
    this.#program = program
    this.#env = env
    this.podman = podman
  }

  /** For a command whose streams are read as they come. It is detached, so that Ctrl-C can't cut a clean-up short. */
  spawn(args: string[]): ChildProcessWithoutNullStreams {
    const child = spawn(this.#program, args, { cwd: '/', env: this.#env, detached: true })
    child.stdin.on('error', () => {})
    return child
  }

  /** The same as a shell line, for a process that outlives this one. */
  asLine(args: string[]): { line: string; env: NodeJS.ProcessEnv } {
    return { line: [this.#program, ...args].map(quote).join(' '), env: this.#env }
  }

  async run(args: string[], signal?: AbortSignal, stdin?: Readable): Promise<ProcessResult> {
    signal?.throwIfAborted()
    const options = { cwd: '/', env: this.#env, detached: true, reject: false } as const
    const ended = await runProgram(this.#program, args, {
      ...options,
      cancelSignal: signal,
      input: stdin ?? '',
    })
    return fromExeca(ended)
  }

  /** Gives the engine's number of processors, or why it doesn't answer. */
  async ask(signal: AbortSignal): Promise<{ cpus: number } | { problem: string }> {
    const format = this.podman ? '{{.Host.CPUs}} {{.Host.OS}}' : '{{.NCPU}} {{.OSType}}'
    const result = await withDeadline(signal, ANSWER_MS, (deadline) =>
      this.run(['info', '--format', format], deadline),
    )
    const [cpus, system] = result.stdout.trim().split(' ')
    if (system === 'linux') return { cpus: Number(cpus) }
    if (system) return { problem: `It runs ${system} containers. Switch it to Linux ones.` }
    return {
      problem: lastWords({ ...result, stdout: '' })
        .replace(/\s*\n\s*/g, ' ')
        .slice(-400),
    }
  }
}

/** The engine that the user named, or else the first of Docker and Podman that answers. */
export async function findEngine(named: string | undefined, { root, env, signal }: BackendContext) {
  const problems: string[] = []
  for (const name of named ? [named] : ['docker', 'podman']) {
    const program = name.includes('/')
      ? resolveUserPath(root, name)
      : findProgram(name, env.PATH ?? '')
    if (!program) continue
    // Podman is often installed under Docker's name.
    const { stdout: version } = await new Engine(program, env, false).run(['--version'], signal)
    const engine = new Engine(program, env, /podman/i.test(version))
    const answer = await engine.ask(signal)
    if ('cpus' in answer) return { engine, cpus: answer.cpus }
    problems.push(`  ${name} says: ${answer.problem}`)
  }
  const lines =
    problems.length === 0
      ? [`There is no ${named ?? 'docker or podman'} on PATH. Install Docker or Podman.`]
      : ['Start the engine, and see that your user may use it.', ...problems]
  throw new SetupError(`The docker sandbox can't start. ${lines.join('\n')}`)
}
