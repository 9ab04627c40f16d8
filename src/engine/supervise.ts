import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Agent, AgentContext, AgentResult } from '../agent/agent.ts'
import { withDeadline } from '../deadline.ts'
import { messageOf, SetupError } from '../errors.ts'
import { type AgentTermination, NOTHING_KNOWN, type Spend } from '../record.ts'
import { type Sandbox, SandboxError } from '../sandbox/sandbox.ts'
import type { AttemptLog } from '../store/attempts.ts'
import { AgentClock, limitPassed } from './limits.ts'
import type { PlannedTrial } from './plan.ts'

// Time for a stopped agent to hand in what it has. It can run no more commands meanwhile.
const GRACE_MS = 250

export interface AgentEnd extends AgentResult {
  termination: NonNullable<AgentResult['termination']>
  agentMs: number
}

/**
 * Runs an agent under its limits. Whatever the agent could have caused is an ending of its own.
 * Rejects only on `cancel`, a `SetupError`, or a sandbox that failed before any command ran.
 */
export async function supervise(
  agent: Pick<Agent, 'run'>,
  sandbox: Sandbox,
  { prompt, number, arm }: PlannedTrial,
  log: AttemptLog,
  cancel: AbortSignal,
): Promise<AgentEnd> {
  const { limits } = arm.settings
  const stop = new AbortController()
  let limit: AgentTermination | undefined
  let spend = NOTHING_KNOWN
  let over = false

  function halt(reached?: AgentTermination): void {
    if (stop.signal.aborted) return
    limit = reached
    clock.stop()
    stop.abort()
  }
  const onCancel = () => halt()
  const clock = new AgentClock(limits.timeMs, () => halt('timeout'))
  // A store that fails will fail again on the outcome, where that is reported.
  const keep = (write: Promise<void>) => void write.catch(() => {})

  const context: AgentContext = {
    prompt,
    number,
    limits,
    signal: stop.signal,
    sandbox: {
      exec: ({ timeMs, ...command }) =>
        withDeadline(stop.signal, timeMs, (signal) => sandbox.exec(command, signal)),
    },
    record(event) {
      if (!over) keep(log.record({ ...event, atMs: clock.elapsedMs }))
    },
    report(totals) {
      const given = Object.entries(totals).filter(([, value]) => value !== undefined)
      if (over || given.every(([key, value]) => spend[key as keyof Spend] === value)) return
      spend = { ...spend, ...Object.fromEntries(given) }
      keep(log.spent(spend))
      const passed = limitPassed(spend, limits)
      if (passed) halt(passed)
    },
    refund: (ms) => clock.refund(ms),
  }

  cancel.addEventListener('abort', onCancel)
  try {
    cancel.throwIfAborted()
    const stopped = once(stop.signal, 'abort').then(() => sleep(GRACE_MS, {}, { ref: false }))
    const running = agent.run(context).catch((error) => {
      if (stop.signal.aborted) return {}
      const unused = error instanceof SandboxError && !error.afterUse
      if (unused || error instanceof SetupError) throw error
      return { termination: 'agent_error', detail: messageOf(error) } as const
    })
    const result: AgentResult = await Promise.race([running, stopped])
    clock.stop()
    const agentMs = clock.elapsedMs
    if (limit) return { reply: result.reply, termination: limit, agentMs }
    cancel.throwIfAborted()
    return { ...result, termination: result.termination ?? 'completed', agentMs }
  } finally {
    over = true
    clock.stop()
    cancel.removeEventListener('abort', onCancel)
  }
}
