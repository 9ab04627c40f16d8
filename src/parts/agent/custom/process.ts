import { fork, spawn } from 'node:child_process'
import { once } from 'node:events'
import { createBirpc } from 'birpc'
import type { z } from 'zod'
import { messageOf, SetupError } from '../../../base/errors.ts'
import { packagePath } from '../../../base/files/package.ts'
import { check } from '../../../base/input/check.ts'
import { SandboxError } from '../../sandbox/sandbox.ts'
import type { AgentContext, AgentResult } from '../agent.ts'
import type { ChildFunctions, EngineFunctions } from './protocol.ts'
import * as schemas from './schemas.ts'

const LOAD_TIMEOUT_MS = 60_000

/**
 * Loads a user's module in a process group of its own. No state gets from one trial to the next,
 * and a module that blocks, exits or crashes is ended along with whatever it started.
 */
export async function startModule(file: string, cwd: string, env: NodeJS.ProcessEnv) {
  const child = fork(packagePath('dist/src/parts/agent/custom/child.js'), {
    cwd,
    env,
    execArgv: [],
    detached: true,
    serialization: 'advanced',
    // Our stdout may be a reporter's data.
    stdio: ['ignore', 2, 2, 'ipc'],
  })
  await once(child, 'spawn')
  const exited = once(child, 'exit').catch(() => {})
  // Its stdin closes when we say so, and when we are killed.
  const watchdog = spawn('/bin/sh', ['-c', `read -r _; kill -s KILL -- -${child.pid}`], {
    env: {},
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  })
  watchdog.on('error', () => child.kill('SIGKILL'))
  async function close(): Promise<void> {
    watchdog.stdin.on('error', () => {}).end()
    await exited
  }

  let context: AgentContext | undefined
  let fault: unknown
  function fail(error: unknown): void {
    fault ??= error
    remote.$close(error as Error)
  }
  /** The module does not wait for these calls, so a fault in one can only end its trial. */
  function unawaited<Schema extends z.ZodType>(
    what: string,
    schema: Schema,
    use: (value: z.output<Schema>) => void,
  ) {
    return (value: unknown) => {
      try {
        use(parse(schema, value, what))
      } catch (error) {
        fail(error)
      }
    }
  }
  const functions: EngineFunctions = {
    async exec(input) {
      if (!context) throw new Error('The trial has not started.')
      const command = parse(schemas.commandSchema, input, 'exec()')
      const exit = await context.sandbox.exec(command).catch((error: unknown) => {
        // Its class, which decides the blame, would not survive the way to the module and back.
        if (error instanceof SandboxError) fail(error)
        throw new Error(messageOf(error))
      })
      const { code, stdout, stderr, truncated } = exit
      context.record({ type: 'command', run: command.run, code, stdout, stderr, truncated })
      return exit
    },
    record: unawaited('record()', schemas.eventSchema, (event) => context?.record(event)),
    report: unawaited('report()', schemas.totalsSchema, (totals) => context?.report(totals)),
    refund: unawaited('refund()', schemas.refundSchema, (ms) => context?.refund(ms)),
    crashed: (message) => fail(new Error(message)),
  }
  const remote = createBirpc<ChildFunctions, EngineFunctions>(functions, {
    post: (message) => child.send(message, () => {}),
    on: (listener) => void child.on('message', listener),
    timeout: -1,
  })
  child.on('close', (code, signal) => fail(new Error(`The module exited with ${signal ?? code}.`)))

  async function run(given: AgentContext): Promise<AgentResult> {
    context = given
    const { prompt, number, limits, signal } = given
    signal.addEventListener('abort', () => remote.abort().catch(() => {}))
    const result = await remote.run({ prompt, number, limits })
    // A last bad call can arrive together with the result.
    if (fault) throw fault
    return parse(schemas.resultSchema, result ?? {}, 'The result of run()')
  }

  const timer = setTimeout(() => fail(new Error('It never finishes.')), LOAD_TIMEOUT_MS)
  try {
    return { run, close, meters: parse(schemas.metersSchema, await remote.load(file), 'meters') }
  } catch (error) {
    await close()
    throw new SetupError(`the module does not load. ${messageOf(error)}`)
  } finally {
    clearTimeout(timer)
  }
}

/** A bad value may come from the module's model, so it is the agent's fault: no `SetupError`. */
function parse<Schema extends z.ZodType>(schema: Schema, value: unknown, what: string) {
  try {
    return check(schema, value, () => what, 'key')
  } catch (error) {
    throw new Error(messageOf(error))
  }
}
