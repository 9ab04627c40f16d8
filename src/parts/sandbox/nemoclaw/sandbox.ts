import { PassThrough, Readable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { setTimeout } from 'node:timers/promises'
import { createGzip } from 'node:zlib'
import { Intake } from '../../../base/files/intake.ts'
import { packTree, unpackTree } from '../../../base/files/tar.ts'
import { type Tree, TreeError } from '../../../base/files/tree.ts'
import { commandLine } from '../channel.ts'
import { flattened } from '../layers.ts'
import { outputOf } from '../output.ts'
import { PACK_HERE } from '../rescuer.ts'
import { BASE_ENV } from '../runtimes.ts'
import type { RescuePlan } from '../sandbox.ts'
import {
  type Exit,
  type LiveCommand,
  type Sandbox,
  type SandboxContents,
  SandboxError,
} from '../sandbox.ts'
import type { Remote, ScriptEnd, ScriptOptions } from './remote.ts'
import { CLEAR, NEMOCLAW_WORKSPACE, OURS, PACK, RUN, STOP, SWEEP, UNPACK } from './scripts.ts'

const PATIENCE_MS = [1000, 5000, 15_000]

export interface Lease {
  remote: Remote
  /** NemoClaw's own processes, which must live on. */
  processes: string
  reused: boolean
  /** `sound` says that the trial in it came to an orderly end. */
  giveBack(sound: boolean): Promise<void>
}

/** A NemoClaw sandbox for the length of one trial. */
export class NemoclawSandbox implements Sandbox {
  readonly workspace = NEMOCLAW_WORKSPACE
  readonly support = `${OURS}/support`
  readonly reused: boolean
  programVersion: string | undefined
  readonly #lease: Lease
  readonly #end = new AbortController()
  #earlierLog = new Set<string>()
  #used = false
  #troubled = false
  #copied = false
  #closed: Promise<void> | undefined

  constructor(lease: Lease) {
    this.#lease = lease
    this.reused = lease.reused
  }

  async fill({ workspace, support = new Map(), layers }: SandboxContents): Promise<void> {
    const { remote } = this.#lease
    await remote.must('empty the workspace', CLEAR, [])
    for (const [folder, tree] of [
      [NEMOCLAW_WORKSPACE, flattened(layers?.workspace, workspace)],
      [this.support, support],
    ] as const) {
      if (tree.size === 0) continue
      const { file, rest } = await remote.send(await buffer(packTree(tree).pipe(createGzip())))
      await remote.must('unpack the files', UNPACK, [file, folder], rest)
    }
    // The log holds onboarding's own turn, and those of earlier trials.
    this.#earlierLog = new Set((await remote.logs()).split('\n'))
    this.#used = false
  }

  /** Output arrives when the command has ended. */
  async exec(command: LiveCommand, signal?: AbortSignal): Promise<Exit> {
    const { stdin = '' } = command
    if (this.#end.signal.aborted) throw new SandboxError('The sandbox has ended.', this.#used)
    if (stdin instanceof Readable)
      throw new SandboxError("NemoClaw can't talk to a running command.")
    const { remote } = this.#lease
    const { exit, ...follow } = outputOf(command)
    const env = { ...BASE_ENV, TMPDIR: '/tmp', ...command.env }
    const script = Buffer.from(commandLine(command.run, env, NEMOCLAW_WORKSPACE))
    const { file, rest } = await remote.send(Buffer.concat([script, Buffer.from(stdin)]))

    const stop = new AbortController()
    const abort = () => stop.abort()
    for (const cause of [signal, this.#end.signal]) cause?.addEventListener('abort', abort)
    if (signal?.aborted) abort()
    const end = await remote.run(RUN, [file, String(script.length)], {
      ...follow,
      stdin: rest,
      signal: stop.signal,
    })
    for (const cause of [signal, this.#end.signal]) cause?.removeEventListener('abort', abort)
    this.#used ||= end.began
    const aborted = end.code === undefined
    this.#troubled ||= aborted
    if (aborted && !stop.signal.aborted) {
      throw new SandboxError(
        `NemoClaw could not run a command to its end: ${end.complaint}`,
        this.#used,
      )
    }
    // Ending NemoClaw's client need not end the command.
    if (aborted) await remote.run(STOP, [file], follow)
    return exit(end.code ?? 137, aborted)
  }

  async logs(): Promise<string> {
    return (await this.#lease.remote.logs())
      .split('\n')
      .filter((line) => !this.#earlierLog.has(line))
      .join('\n')
  }

  async copyOut(intake = new Intake()): Promise<Tree> {
    this.#end.abort()
    const archive = new PassThrough()
    const stop = new AbortController()
    const unpacked = unpackTree(archive, intake).catch((error: Error) => {
      stop.abort()
      return error
    })
    const onStdout = (chunk: Buffer) => void (archive.destroyed || archive.write(chunk))
    const { code, complaint } = await this.#pack(intake.skip, { onStdout, signal: stop.signal })
    archive.end()
    const tree = await unpacked
    if (tree instanceof TreeError) throw tree
    // To tar, 1 means only that a file changed as it was read.
    if (tree instanceof Error || code === undefined || code > 1) {
      throw new TreeError(`it can't be read (${complaint.slice(-200)})`)
    }
    this.#copied = true
    return tree
  }

  rescuePlan(): RescuePlan {
    const { driver, name } = this.#lease.remote
    const script = `cd ${NEMOCLAW_WORKSPACE} && {\n${PACK_HERE}\n}`
    return driver.rescuePlan([name, 'exec', '--no-tty', '--no-stdin', '--', 'bash', '-c', script])
  }

  close(): Promise<void> {
    this.#end.abort()
    this.#closed ??= this.#lease.giveBack(this.#copied && !this.#troubled)
    return this.#closed
  }

  /** The trial is paid for, so a passing fault of NemoClaw's must not lose it. */
  async #pack(skip: string[], options: ScriptOptions, failures = 0): Promise<ScriptEnd> {
    const { remote, processes } = this.#lease
    const swept = await remote.run(SWEEP, [processes])
    const end =
      swept.code === 0 ? await remote.run(PACK, skip, options) : { ...swept, began: false }
    const waitMs = PATIENCE_MS[failures]
    if (end.began || waitMs === undefined) return end
    await setTimeout(waitMs)
    return this.#pack(skip, options, failures + 1)
  }
}
