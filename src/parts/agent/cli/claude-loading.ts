// Learns from Claude Code which of its servers, hooks and settings did not load. It goes on without them.

import { z } from 'zod'
import { StartError } from '../../../base/errors.ts'
import { HOOK_FIX, type Loading } from '../extensions/loading.ts'
import type { Servers } from '../extensions/servers.ts'
import { tryProgram } from '../extensions/try-program.ts'
import type { Launch } from './cli.ts'

export const SETTINGS_FILES = ['.mcp.json', '.claude/settings.json', '.claude/settings.local.json']

const DOCTOR_MS = 30_000
const MISSING = [126, 127]

export function claudeServers(servers: Servers): string {
  const typed = Object.entries(servers).map(([name, server]) => [
    name,
    { ...server, type: server.type ?? ('url' in server ? 'http' : 'stdio') },
  ])
  return JSON.stringify({ mcpServers: Object.fromEntries(typed) })
}

/** One wrong value makes it skip the whole file, which only its `doctor` tells. */
export async function requireValidSettings(
  { sandbox, argv, files }: Launch,
  env: Record<string, string>,
) {
  const own = SETTINGS_FILES.filter((file) => files?.ofArm.has(file))
  if (own.length === 0) return
  const { stdout } = await tryProgram(sandbox, [...argv, 'doctor'], env, DOCTOR_MS)
  const [, section = ''] = /^Invalid settings\n((?:.+\n)+)/m.exec(stdout) ?? []
  const faults = section.split('\n').map((line) => line.replace(`- ${sandbox.workspace}/`, ''))
  const fault = faults.find((line) => own.some((file) => line.startsWith(file)))
  if (!fault) return
  throw new StartError(
    `Claude Code would skip settings of the arm's. Correct them: ${fault.slice(0, 300)}`,
  )
}

const eventSchema = z.union([
  z.object({
    subtype: z.literal('init'),
    mcp_servers: z.array(z.object({ name: z.string(), status: z.string() })).catch([]),
  }),
  z.object({
    subtype: z.literal('hook_response'),
    hook_name: z.string(),
    exit_code: z.number(),
    stderr: z.string().catch(''),
  }),
  z.object({ type: z.literal('user') }),
])

/** Follows a trial's events, and ends its program at a fault that the agent can't have caused. */
export class ClaudeLoadWatch {
  readonly #loading: Loading
  readonly #stop = new AbortController()
  #fault: (() => Promise<StartError>) | undefined
  /** No tool call has been answered yet, so the workspace is as it was given. */
  #untouched = true

  constructor(loading: Loading) {
    this.#loading = loading
  }

  /** Rejects with the fault, once `run` has been ended for one. */
  async over<Result>(cancel: AbortSignal, run: (signal: AbortSignal) => Promise<Result>) {
    const stop = () => this.#stop.abort()
    cancel.addEventListener('abort', stop)
    const result = await run(this.#stop.signal).finally(() =>
      cancel.removeEventListener('abort', stop),
    )
    if (this.#fault) throw await this.#fault()
    return result
  }

  see(data: unknown): void {
    const { data: event } = eventSchema.safeParse(data)
    if (!event) return
    if ('type' in event) this.#untouched = false
    else if (event.subtype === 'init') {
      const { required, all } = this.#loading.serverNames
      const started = event.mcp_servers.filter(({ status }) => status === 'connected')
      for (const name of all.filter((one) => !started.some((server) => server.name === one))) {
        const text = `The MCP server "${name}" did not start.`
        if (required.includes(name)) this.#fail(text, () => this.#loading.serverError(name))
        else this.#loading.report(text)
      }
    } else if (MISSING.includes(event.exit_code)) {
      const text = `The hook ${event.hook_name} can't run its command: ${event.stderr.trim().slice(-300)}.`
      // The event doesn't say whose hook it was.
      if (this.#loading.hasTaskHooks) this.#loading.report(text)
      else this.#fail(text, async () => new StartError(`${text} ${HOOK_FIX}`))
    }
  }

  #fail(text: string, fault: () => Promise<StartError>): void {
    if (this.#untouched) {
      this.#fault ??= fault
      this.#stop.abort()
    } else this.#loading.report(text)
  }
}
