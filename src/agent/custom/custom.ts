import { existsSync, realpathSync } from 'node:fs'
import { basename, resolve } from 'node:path'
import { Worker } from 'node:worker_threads'
import { createBirpc } from 'birpc'
import type { z } from 'zod'
import { messageOf, SetupError } from '../../errors.ts'
import { isFolder } from '../../files/paths.ts'
import { check } from '../../input/check.ts'
import type { AgentContext, AgentResult, PreparedAgent } from '../agent.ts'
import { hashModule } from './imports.ts'
import type { EngineFunctions, ThreadFunctions } from './protocol.ts'
import * as schemas from './schemas.ts'

const LOAD_TIMEOUT_MS = 60_000

export async function customAgent(root: string, path: string): Promise<PreparedAgent> {
  const given = resolve(root, path)
  if (!existsSync(given) || isFolder(given)) {
    throw new SetupError(`there is no such file. Give its path from the project root, ${root}.`)
  }
  const file = realpathSync(given)
  const hash = await hashModule(file)
  const { meters, close } = await startThread(file, path)
  await close()

  return {
    label: `custom ${basename(path)}`,
    identity: { kind: 'custom', module: hash },
    scripted: false,
    notes: [],
    cannotMeter: (limit) =>
      meters.includes(limit)
        ? undefined
        : `${path} does not list "${limit}" in its meters. Report those totals and list it.`,
    async open() {
      // The thread reads the files anew, and its trial would be stored under the old fingerprint.
      if ((await hashModule(file).catch(() => null)) !== hash) {
        throw new SetupError(`${path}, or a file that it imports, changed during the run.`)
      }
      return startThread(file, path)
    },
  }
}

/**
 * A thread for each trial keeps state from leaking between trials, and lets us end a module that
 * loops, exits or crashes without losing the run.
 */
async function startThread(file: string, shown: string) {
  const worker = new Worker(new URL('./thread.js', import.meta.url), { execArgv: [] })
  let context: AgentContext | undefined

  /** A misuse of the interface ends the run of the module at once, even if it catches errors. */
  function parse<Schema extends z.ZodType>(schema: Schema, value: unknown, what: string) {
    try {
      return check(schema, value, () => `${shown}, in ${what}`, 'key')
    } catch (error) {
      thread.$close(error as Error)
      throw error
    }
  }
  const functions: EngineFunctions = {
    async exec(input) {
      if (!context) throw new Error('The trial has not started.')
      const command = parse(schemas.commandSchema, input, 'exec()')
      const exit = await context.sandbox.exec(command)
      const { code, stdout, stderr, truncated } = exit
      context.record({ type: 'command', run: command.run, code, stdout, stderr, truncated })
      return exit
    },
    record: (event) => context?.record(parse(schemas.eventSchema, event, 'record()')),
    report: (totals) => context?.report(parse(schemas.totalsSchema, totals, 'report()')),
    refund: (ms) => context?.refund(parse(schemas.refundSchema, ms, 'refund()')),
  }
  const thread = createBirpc<ThreadFunctions, EngineFunctions>(functions, {
    post: (message) => worker.postMessage(message),
    on: (listener) => void worker.on('message', listener),
    timeout: -1,
  })
  worker.on('error', (error) => thread.$close(new Error(messageOf(error))))
  worker.on('exit', (code) => thread.$close(new Error(`It exited with code ${code}.`)))
  const close = async () => void (await worker.terminate())

  async function run(given: AgentContext): Promise<AgentResult> {
    context = given
    const { prompt, number, limits, signal } = given
    signal.addEventListener('abort', () => thread.abort().catch(() => {}))
    return parse(schemas.resultSchema, await thread.run({ prompt, number, limits }), 'its result')
  }

  const timer = setTimeout(() => thread.$close(new Error('It never finishes.')), LOAD_TIMEOUT_MS)
  try {
    return { run, close, meters: parse(schemas.metersSchema, await thread.load(file), 'meters') }
  } catch (error) {
    await close()
    throw new SetupError(`the module does not load. ${messageOf(error)}`)
  } finally {
    clearTimeout(timer)
  }
}
