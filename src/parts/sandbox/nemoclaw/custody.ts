import { type ChildProcess, spawn, spawnSync } from 'node:child_process'
import { mkdirSync, readdirSync, readlinkSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import type { Socket } from 'node:net'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { codeOf, messageOf, SetupError } from '../../../base/errors.ts'
import type { BackendContext } from '../backend.ts'
import { closeOf } from '../child.ts'
import type { NemoclawProgram } from './program.ts'

export const DESTROY = ['destroy', '--yes', '--no-cleanup-gateway']
const NAME = /^vt-[0-9a-f]{12}$/
const TITLE = 'vitest-trials-janitor'

// It hears of each call, and outlives us. An onboarding that is cut short can strand NemoClaw's
// locks, so only an `exec` is ended.
const JANITOR = `: ${TITLE}
while read -r pid kind; do last=$pid; last_kind=$kind; done
[ "$(readlink "$1/lock")" = $$ ] || exit
[ "$last_kind" != exec ] || kill -s TERM -- "-$last"
while [ "$last" ] && ps -o stat= -p "$last" | grep -qv Z; do sleep 0.2; done
for file in "$1"/sandboxes/vt-????????????; do
  [ -e "$file" ] && "$2" "\${file##*/}" ${DESTROY.join(' ')} && rm "$file"
done
rm "$1/lock"`

export function stateFolder({ env }: NemoclawProgram): string {
  return join(
    env.XDG_STATE_HOME || join(env.HOME ?? homedir(), '.local/state'),
    'vitest-trials/nemoclaw',
  )
}

/**
 * The right to use this user's NemoClaw, and the list of the sandboxes that we made in it. Only
 * one process has it at a time, so any sandbox that is listed when it is taken is a leftover.
 */
export class Custody {
  readonly #folder: string
  readonly #janitor: ChildProcess
  readonly #ended: Promise<number>

  private constructor(program: NemoclawProgram) {
    this.#folder = stateFolder(program)
    mkdirSync(join(this.#folder, 'sandboxes'), { recursive: true })
    this.#janitor = spawn('/bin/sh', ['-c', JANITOR, 'sh', this.#folder, program.path], {
      cwd: '/',
      env: { ...program.env, PATH: `${program.env.PATH}:/usr/bin:/bin` },
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    })
    this.#ended = closeOf(this.#janitor)
    this.#janitor.unref()
    ;(this.#janitor.stdin as Socket).on('error', () => {}).unref()
  }

  /** Waits for any other run, and for its clean-up. */
  static async take(
    program: NemoclawProgram,
    { signal, onWork }: BackendContext,
  ): Promise<Custody> {
    let custody: Custody | undefined
    try {
      custody = new Custody(program)
      for (let tries = 0; !custody.#lock(); tries++) {
        if (tries === 0) onWork('waiting for another run to finish with NemoClaw')
        await setTimeout(200, undefined, { signal })
      }
      return custody
    } catch (error) {
      await custody?.release()
      signal.throwIfAborted()
      throw new SetupError(
        `Our list of NemoClaw sandboxes can't be kept: ${messageOf(error)}. Set XDG_STATE_HOME to a folder that you can write to.`,
      )
    }
  }

  /** The janitor destroys nothing while any process holds this open. */
  get lifeline(): Socket {
    return this.#janitor.stdin as Socket
  }

  get sandboxes(): string[] {
    return readdirSync(join(this.#folder, 'sandboxes')).filter((name) => NAME.test(name))
  }

  /** Lists a sandbox before it is made. Gives a file for what its onboarding prints. */
  add(name: string): string {
    const file = join(this.#folder, 'sandboxes', name)
    writeFileSync(file, '', { flag: 'wx', mode: 0o600, flush: true })
    return file
  }

  drop(name: string): void {
    rmSync(join(this.#folder, 'sandboxes', name), { force: true })
  }

  /** Tells the janitor which call is under way, or that none is. */
  watch(pid: number | '' = '', kind = ''): void {
    this.#janitor.stdin?.write(`${pid} ${kind}\n`)
  }

  async release(): Promise<void> {
    this.#janitor.ref()
    this.#janitor.stdin?.end()
    await this.#ended
  }

  #lock(): boolean {
    const lock = join(this.#folder, 'lock')
    try {
      symlinkSync(String(this.#janitor.pid), lock)
      return true
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error
    }
    try {
      const holder = readlinkSync(lock)
      const env = { PATH: '/usr/bin:/bin' }
      const { stdout, error } = spawnSync('ps', ['-ww', '-o', 'args=', '-p', holder], { env })
      if (error) throw new Error('ps is not installed')
      if (stdout.includes(TITLE) || readlinkSync(lock) !== holder) return false
      rmSync(lock)
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') throw error
    }
    return this.#lock()
  }
}
