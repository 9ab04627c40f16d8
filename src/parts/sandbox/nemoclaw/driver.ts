import { type ChildProcess, spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { closeSync, openSync, readFileSync } from 'node:fs'
import pLimit from 'p-limit'
import { z } from 'zod'
import { parseJson } from '../../../base/lines.ts'
import { Redactor } from '../../../base/redact.ts'
import { quote } from '../../../base/shell.ts'
import type { BackendContext } from '../backend.ts'
import { lastWords, type ProcessResult, resultOfProcess } from '../child.ts'
import type { RescuePlan } from '../sandbox.ts'
import { SandboxError } from '../sandbox.ts'
import { Custody, DESTROY, stateFolder } from './custody.ts'
import type { Onboarding } from './onboarding.ts'
import type { NemoclawProgram } from './program.ts'

const MINUTE_MS = 60_000
const KILL_AFTER_MS = 5000
const ONBOARD = [
  'onboard',
  '--non-interactive',
  '--yes',
  '--yes-i-accept-third-party-software',
  '--fresh',
]

const listSchema = z.object({
  sandboxes: z.array(z.object({ name: z.string(), model: z.string().nullish() })),
})

export interface DriverCallOptions {
  stdin?: Uint8Array
  /** Ends the call. Without one, it has five minutes. */
  signal?: AbortSignal
  /** Is handed the call's process, to read its streams. */
  follow?(child: ChildProcess): void
  env?: Record<string, string>
  /** A file's descriptor to print to. Unlike a pipe, it doesn't break if we are killed. */
  output?: number
}

const drivers = new Map<string, { driver: Promise<Driver>; users: number }>()

/** NemoClaw's commands, one at a time: it has locks of its own, and a second caller fails. */
export class Driver {
  readonly #program: NemoclawProgram
  readonly #custody: Custody
  readonly #queue = pLimit(1)

  private constructor(program: NemoclawProgram, custody: Custody) {
    this.#program = program
    this.#custody = custody
  }

  /** Removes the sandboxes that a crash left. The projects of one run share a driver. */
  static open(program: NemoclawProgram, context: BackendContext): Promise<Driver> {
    const key = stateFolder(program)
    const start = async () => {
      const driver = new Driver(program, await Custody.take(program, context))
      for (const name of driver.#custody.sandboxes) {
        context.onWork(`removing ${name}, which an earlier run left in NemoClaw`)
        await driver.destroy(name)
      }
      return driver
    }
    const shared = drivers.get(key) ?? { driver: start(), users: 0 }
    shared.users++
    drivers.set(key, shared)
    shared.driver.catch(() => drivers.delete(key))
    return shared.driver
  }

  async close(): Promise<void> {
    const key = stateFolder(this.#program)
    const shared = drivers.get(key)
    if (shared && --shared.users > 0) return
    drivers.delete(key)
    await this.#queue(() => {})
    await this.#custody.release()
  }

  /** Gives the new sandbox's name. A name is never used twice, since it can bring back old files. */
  async onboard({ env, model, secrets, unreachable }: Onboarding): Promise<string> {
    const name = `vt-${randomBytes(6).toString('hex')}`
    const log = this.#custody.add(name)
    const output = openSync(log, 'a')
    const signal = AbortSignal.timeout(45 * MINUTE_MS)
    const { code } = await this.call([...ONBOARD, '--name', name], { env, output, signal })
    closeSync(output)
    const printed = new Redactor(secrets).text(readFileSync(log, 'utf8'))
    const made = code === 0 ? (await this.#list())?.find((one) => one.name === name) : undefined
    if (made && (made.model ?? model) === model) return name
    await this.destroy(name)
    if (made) throw new SandboxError(`NemoClaw onboarded ${made.model}, not ${model}.`)
    const failure = `NemoClaw's onboarding failed: ${lastWords({ code, stdout: printed, stderr: '' })}`
    throw new SandboxError(unreachable ? `${failure}\n${unreachable}` : failure)
  }

  /** One that won't go stays on our list, for the next run. */
  async destroy(name: string): Promise<void> {
    if (!this.#custody.sandboxes.includes(name)) return
    const { code } = await this.call([name, ...DESTROY])
    const gone = code === 0 || (await this.#list())?.every((one) => one.name !== name)
    if (gone) this.#custody.drop(name)
  }

  call(args: string[], options: DriverCallOptions = {}): Promise<ProcessResult> {
    return this.#queue(() => this.#call(args, options))
  }

  /** For a call that prints an archive. One of ours may still hold NemoClaw's lock by then. */
  rescuePlan(args: string[]): RescuePlan {
    const { path, env } = this.#program
    const call = [path, ...args].map(quote).join(' ')
    const line = `tries=0
until ${call} > "$1/try"; do [ $((tries += 1)) -lt 10 ] || break; sleep 2; done
[ $tries -lt 10 ] && cat "$1/try" && rm "$1/try"`
    return { line, gives: 'archive', env, hold: [this.#custody.lifeline] }
  }

  async #list() {
    const { stdout } = await this.call(['list', '--json'])
    return listSchema.safeParse(parseJson(stdout)).data?.sandboxes
  }

  async #call(args: string[], options: DriverCallOptions): Promise<ProcessResult> {
    const {
      stdin,
      follow,
      env,
      output = 'pipe',
      signal = AbortSignal.timeout(5 * MINUTE_MS),
    } = options
    if (signal.aborted) return { code: 143, stdout: '', stderr: '' }
    // NemoClaw's whole process group must be signalled, which execa does not do.
    const child = spawn(this.#program.path, args, {
      cwd: '/',
      env: { ...this.#program.env, ...env },
      detached: true,
      stdio: [stdin ? 'pipe' : 'ignore', output, output],
    })
    this.#custody.watch(child.pid, args[1])
    child.stdin?.on('error', () => {}).end(stdin)
    follow?.(child)
    let timer: NodeJS.Timeout | undefined
    const stop = () => {
      signalGroup(child, 'SIGTERM')
      timer = setTimeout(() => signalGroup(child, 'SIGKILL'), KILL_AFTER_MS)
    }
    signal.addEventListener('abort', stop)
    try {
      return await resultOfProcess(child, { stdout: !follow })
    } finally {
      signal.removeEventListener('abort', stop)
      clearTimeout(timer)
      this.#custody.watch()
    }
  }
}

/** NemoClaw leaves the work to a child of its own. */
function signalGroup({ pid }: ChildProcess, signal: NodeJS.Signals): void {
  try {
    if (pid) process.kill(-pid, signal)
  } catch {
    // It has ended by itself.
  }
}
