import { awakeNow } from '../../base/awake.ts'
import type { Limits } from '../../data/arm.ts'
import type { AgentTermination, Spend } from '../../data/record.ts'

/** The limit that an agent's totals have gone past, if any. */
export function limitPassed(spend: Spend, limits: Limits): AgentTermination | undefined {
  const past = (used: number | null, limit = Infinity) => (used ?? 0) > limit
  if (past((spend.inputTokens ?? 0) + (spend.outputTokens ?? 0), limits.tokens)) return 'max_tokens'
  if (past(spend.costUsd, limits.costUsd)) return 'max_cost'
  if (past(spend.iterations, limits.iterations)) return 'max_iterations'
  return undefined
}

/** An agent's time, which starts at once and calls `onTimeout` when it is used up. A pause is not on it. */
export class AgentClock {
  readonly #limitMs: number
  readonly #onTimeout: () => void
  #start = awakeNow()
  #timer: NodeJS.Timeout | undefined
  #stoppedAt: number | undefined

  constructor(limitMs: number, onTimeout: () => void) {
    this.#limitMs = limitMs
    this.#onTimeout = onTimeout
    this.#tick()
  }

  get elapsedMs(): number {
    return Math.max(0, Math.round((this.#stoppedAt ?? awakeNow()) - this.#start))
  }

  refund(ms: number): void {
    if (this.#stoppedAt === undefined) this.#start += ms
  }

  /** Gives the function that starts it again. It starts by itself after `maxMs`. */
  pause(maxMs: number): () => void {
    const from = awakeNow()
    this.refund(maxMs)
    let paused = true
    return () => {
      if (!paused || this.#stoppedAt !== undefined) return
      paused = false
      this.#start -= Math.max(0, maxMs - (awakeNow() - from))
      clearTimeout(this.#timer)
      this.#tick()
    }
  }

  stop(): void {
    this.#stoppedAt ??= awakeNow()
    clearTimeout(this.#timer)
  }

  #tick(): void {
    const left = this.#limitMs - this.elapsedMs
    if (left > 0) this.#timer = setTimeout(() => this.#tick(), left)
    else this.#onTimeout()
  }
}
