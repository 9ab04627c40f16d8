/** A timer set past this fires at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1

/**
 * Runs `work` with a signal that aborts along with `signal`, or after `ms`. On Node 20, the timer
 * of `AbortSignal.any([signal, AbortSignal.timeout(ms)])` can be collected and never fire.
 */
export async function withDeadline<T>(
  signal: AbortSignal,
  ms: number | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const either = new AbortController()
  const abort = () => either.abort()
  const timer = ms === undefined ? undefined : setTimeout(abort, Math.min(ms, MAX_TIMER_MS))
  signal.addEventListener('abort', abort)
  try {
    signal.throwIfAborted()
    return await work(either.signal)
  } finally {
    clearTimeout(timer)
    signal.removeEventListener('abort', abort)
  }
}
