import { randomUUID } from 'node:crypto'
import { setTimeout } from 'node:timers/promises'
import { messageOf } from '../../../base/errors.ts'
import type { Intake } from '../../../base/files/intake.ts'
import { packTree, unpackTree } from '../../../base/files/tar.ts'
import type { Entry, Tree } from '../../../base/files/tree.ts'
import { movedInto, TreeError } from '../../../base/files/tree.ts'
import type { Channel, ChannelSandbox } from '../channel.ts'
import { execOver } from '../channel.ts'
import { closeOf } from '../child.ts'
import { flattened } from '../layers.ts'
import { BoundedOutput } from '../output.ts'
import { BASE_ENV } from '../runtimes.ts'
import type { Exit, LiveCommand, Sandbox, SandboxContents } from '../sandbox.ts'
import { SandboxError } from '../sandbox.ts'
import type { Machine } from './module.ts'
import { channelLine, keeperLine, packLine, unpackLine } from './scripts.ts'

const PATIENCE_MS = 15_000

/** A sandbox in a temporary folder of a user's machine. Its files go in and out as archives. */
export class MachineSandbox implements Sandbox {
  readonly #machine: Machine
  readonly #mark = randomUUID()
  #keeper: Channel | undefined
  #folder = ''
  #used = false
  #ended = false
  #closed: Promise<void> | undefined

  private constructor(machine: Machine) {
    this.#machine = machine
  }

  static async open(machine: Machine, contents: SandboxContents): Promise<Sandbox> {
    const sandbox = new MachineSandbox(machine)
    try {
      await sandbox.#startKeeper()
      await sandbox.#fill(contents)
      return sandbox
    } catch (error) {
      await sandbox.close()
      throw error
    }
  }

  get workspace(): string {
    return `${this.#folder}/workspace`
  }

  get support(): string {
    return `${this.#folder}/support`
  }

  async exec(command: LiveCommand, signal?: AbortSignal): Promise<Exit> {
    if (this.#ended) throw new SandboxError('The sandbox has ended.', this.#used)
    const folder = this.#folder
    const channels: ChannelSandbox = {
      workspace: this.workspace,
      env: {
        ...BASE_ENV,
        HOME: `${folder}/home`,
        TMPDIR: `${folder}/tmp`,
        TRIAL_SANDBOX: this.#mark,
      },
      open: () => this.#spawn(channelLine()),
      kill: (group) => this.#keeper?.stdin.write(`${group}\n`),
      onUse: () => {
        this.#used = true
      },
    }
    return execOver(channels, command, signal)
  }

  async copyOut(intake?: Intake): Promise<Tree> {
    this.#ended = true
    const tar = this.#spawn(packLine(this.workspace, this.#mark))
    const complaint = complaintOf(tar)
    tar.stdin.end()
    const tree = await unpackTree(tar.stdout, intake).catch((error) => {
      if (error instanceof TreeError) throw error
    })
    if (tree && (await tar.closed) === 0) return tree
    // While the machine is well, it is the agent that has wrecked the workspace.
    if (await this.#answers()) throw new TreeError(`it can't be read (${await complaint()})`)
    throw new SandboxError(`The machine stopped answering: ${await complaint()}`)
  }

  close(): Promise<void> {
    this.#ended = true
    this.#closed ??= this.#remove()
    return this.#closed
  }

  async #startKeeper(): Promise<void> {
    const keeper = this.#spawn(keeperLine(this.#mark))
    const complaint = complaintOf(keeper)
    this.#keeper = keeper
    let printed = ''
    this.#folder = await new Promise((resolve, reject) => {
      keeper.stdout.on('data', (chunk) => {
        printed += chunk
        const [, folder] = /^(\/.*)\nready\n/m.exec(printed) ?? []
        if (folder) resolve(folder)
      })
      const fail = (why: string) => reject(new SandboxError(`Its shell did not start: ${why}`))
      keeper.closed.then(complaint).then(fail)
      const silent = 'it printed nothing. spawn() must pass output on as it comes.'
      setTimeout(4 * PATIENCE_MS, silent, { ref: false }).then(fail)
    })
  }

  async #fill({ workspace, support = new Map(), layers }: SandboxContents): Promise<void> {
    const folders = {
      workspace: flattened(layers?.workspace, workspace),
      home: flattened(layers?.home),
      support,
      tmp: new Map(),
    }
    const entries = Object.entries(folders).flatMap(([name, tree]): [string, Entry][] => [
      [name, { type: 'folder' }],
      ...movedInto(name, tree),
    ])
    const tar = this.#spawn(unpackLine(this.#folder))
    const complaint = complaintOf(tar)
    tar.stdout.resume()
    packTree(new Map(entries)).pipe(tar.stdin)
    if ((await tar.closed) === 0) return
    throw new SandboxError(`Files could not be copied in: ${await complaint()}`)
  }

  async #answers(): Promise<boolean> {
    const check = this.#spawn('true')
    check.stdin.end()
    for (const stream of [check.stdout, check.stderr]) stream.resume()
    return (await Promise.race([check.closed, setTimeout(PATIENCE_MS, -1, { ref: false })])) === 0
  }

  async #remove(): Promise<void> {
    this.#keeper?.stdin.end()
    await Promise.race([this.#keeper?.closed, setTimeout(PATIENCE_MS, -1, { ref: false })])
    await this.#machine.close?.()
  }

  #spawn(line: string): Channel {
    try {
      const started = this.#machine.spawn(line)
      const { stdin, stdout, stderr } = started
      stdin.on('error', () => {})
      const closed = 'closed' in started ? started.closed.catch(() => 127) : closeOf(started)
      return { stdin, stdout, stderr, closed }
    } catch (error) {
      throw new SandboxError(`spawn() gave no running command: ${messageOf(error)}`)
    }
  }
}

/** Gathers a line's stderr, and gives the way to have it as a message once the line has ended. */
function complaintOf({ stderr, closed }: Channel): () => Promise<string> {
  const output = new BoundedOutput(400)
  stderr.on('data', (chunk) => output.add(chunk))
  return () => closed.then((code) => output.text().trim() || `exit code ${code}`)
}
