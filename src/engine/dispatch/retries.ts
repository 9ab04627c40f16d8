import { MAX_RETRY_AFTER_MS } from '../../parts/provider/model.ts'
import type { AttemptFailure } from './executor.ts'

const ATTEMPTS = 3
// A provider that is down stays down for a while. Going on would only wear out the other trials.
const FAILURES_IN_A_ROW_TO_STOP = 3 * ATTEMPTS
const FIRST_BACKOFF_MS = 500
const MAX_BACKOFF_MS = 8000

/** One arm's infrastructure errors, and what to do about the next. */
export class Retries {
  lastFailure: AttemptFailure | undefined
  /** The arm starts no more agents in this run. */
  givenUp = false
  #inARow = 0

  counted(): void {
    this.#inARow = 0
  }

  /** How long to wait before the trial's next attempt. Null where it gets none. */
  failed(failure: AttemptFailure, tries: number): number | null {
    const { termination, retryAfterMs, hopeless = false } = failure
    this.lastFailure = failure
    this.#inARow++
    this.givenUp ||= hopeless || this.#inARow >= FAILURES_IN_A_ROW_TO_STOP
    if (tries >= ATTEMPTS || hopeless) return null
    if (termination !== 'provider_error') return 0
    if (retryAfterMs !== undefined) return Math.min(retryAfterMs, MAX_RETRY_AFTER_MS)
    return Math.min(FIRST_BACKOFF_MS * 2 ** (this.#inARow - 1), MAX_BACKOFF_MS)
  }
}
