import { afterAwakeMs } from './awake.ts'

/**
 * Runs `work` with a signal that aborts along with `signal`, or after `ms` awake. On Node 20, the
 * timer of `AbortSignal.any([signal, AbortSignal.timeout(ms)])` can be collected and never fire.
 */
export async function withDeadline<T>(
  signal: AbortSignal,
  ms: number | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const either = new AbortController()
  const abort = () => either.abort()
  const cancelTimer = ms === undefined ? undefined : afterAwakeMs(ms, abort)
  signal.addEventListener('abort', abort)
  try {
    signal.throwIfAborted()
    return await work(either.signal)
  } finally {
    cancelTimer?.()
    signal.removeEventListener('abort', abort)
  }
}
