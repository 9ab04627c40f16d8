import type { ChildProcessWithoutNullStreams } from 'node:child_process'
import { join } from 'node:path'
import { PassThrough, Writable } from 'node:stream'
import { finished } from 'node:stream/promises'
import { setTimeout } from 'node:timers/promises'
import { z } from 'zod'
import { messageOf } from '../../../base/errors.ts'
import type { Intake } from '../../../base/files/intake.ts'
import type { Tree } from '../../../base/files/tree.ts'
import { Lines, parseJson } from '../../../base/lines.ts'
import { type Channel, execOver } from '../channel.ts'
import { closeOf, isAlive } from '../child.ts'
import type { HostFiles } from '../layers.ts'
import type { RescuePlan } from '../sandbox.ts'
import { type Exit, type LiveCommand, type Sandbox, SandboxError } from '../sandbox.ts'

const PATIENCE_MS = 10_000

const messageSchema = z.object({
  id: z.number(),
  stdout: z.string().optional(),
  stderr: z.string().optional(),
  code: z.number().optional(),
})

type Message = Omit<z.output<typeof messageSchema>, 'id'>

/** A sandbox whose commands are started by `runners/resident.mjs`, which lives in it. */
export class ResidentSandbox implements Sandbox {
  readonly workspace: string
  readonly support: string
  readonly hostFolder: string
  readonly #resident: ChildProcessWithoutNullStreams
  readonly #files: HostFiles
  readonly #env: Record<string, string>
  readonly #gone: Promise<unknown>
  readonly #listeners = new Map<number, (message: Message) => void>()
  #serial = 0
  #used = false
  #ended: Promise<void> | undefined

  /** The resident has said that it is ready. */
  constructor(
    resident: ChildProcessWithoutNullStreams,
    scratch: string,
    files: HostFiles,
    env: Record<string, string>,
  ) {
    this.workspace = join(scratch, 'workspace')
    this.support = join(scratch, 'support')
    this.hostFolder = scratch
    this.#resident = resident
    this.#files = files
    this.#env = env
    const lines = new Lines((line) => {
      const { data } = messageSchema.safeParse(parseJson(line))
      if (data) this.#listeners.get(data.id)?.(data)
    })
    resident.stdin.on('error', () => {})
    resident.stdout.on('data', (chunk) => lines.add(chunk))
    this.#gone = closeOf(resident).then(() => {
      for (const listener of this.#listeners.values()) listener({ code: 137 })
    })
  }

  async exec(command: LiveCommand, signal?: AbortSignal): Promise<Exit> {
    if (this.#ended || !isAlive(this.#resident))
      throw new SandboxError('The sandbox has ended.', this.#used)
    const sandbox = {
      workspace: this.workspace,
      env: this.#env,
      open: () => this.#open(),
      kill: (group: string) => this.#send({ kill: Number(group) }),
      onUse: () => {
        this.#used = true
      },
    }
    return execOver(sandbox, command, signal).catch((error) => {
      throw new SandboxError(messageOf(error), this.#used)
    })
  }

  async copyOut(intake?: Intake): Promise<Tree> {
    await this.#end()
    return this.#files.read(intake)
  }

  rescuePlan(): RescuePlan {
    return this.#files.rescuePlan()
  }

  async close(): Promise<void> {
    await this.#end()
    await this.#files.remove()
  }

  #send(message: object, done?: () => void): void {
    this.#resident.stdin.write(`${JSON.stringify(message)}\n`, () => done?.())
  }

  #open(): Channel {
    const id = ++this.#serial
    const [stdout, stderr] = [new PassThrough(), new PassThrough()]
    const stdin = new Writable({
      write: (chunk: Buffer, _, done) => this.#send({ id, stdin: chunk.toString('base64') }, done),
      final: (done) => this.#send({ id, end: true }, done),
    })
    const closed = new Promise<number>((resolve) => {
      this.#listeners.set(id, ({ code, ...output }) => {
        if (output.stdout) stdout.write(Buffer.from(output.stdout, 'base64'))
        if (output.stderr) stderr.write(Buffer.from(output.stderr, 'base64'))
        if (code === undefined) return
        this.#listeners.delete(id)
        Promise.all([finished(stdout.end()), finished(stderr.end())]).then(() => resolve(code))
      })
    })
    this.#send({ id, open: true })
    return { stdin, stdout, stderr, closed }
  }

  #end(): Promise<void> {
    this.#ended ??= (async () => {
      this.#resident.stdin.end()
      await Promise.race([this.#gone, setTimeout(PATIENCE_MS, undefined, { ref: false })])
      this.#resident.kill('SIGKILL')
    })()
    return this.#ended
  }
}
