import { createHook } from 'node:async_hooks'
import { setTimeout } from 'node:timers/promises'

const POLL_MS = 10
// Some libraries leave a promise that never settles, so one alone is not waited for long.
const PROMISE_MS = 500
const WORK_MS = 10_000
const WORK = /^(Timeout|Immediate|FSREQ\w+|PROCESSWRAP)$/

/** Tracks the promises and timers that are started while `isOwn` holds. */
export function trackLeftovers(isOwn: () => boolean) {
  const promises = new Set<number>()
  const work = new Map<number, { hasRef?(): boolean }>()
  const hook = createHook({
    init(id, type, _, resource) {
      if (type === 'PROMISE' && isOwn()) promises.add(id)
      else if (WORK.test(type) && isOwn()) work.set(id, resource)
    },
    after: (id) => void promises.delete(id),
    promiseResolve: (id) => void promises.delete(id),
    destroy: (id) => void work.delete(id),
  }).enable()
  const isWorking = () => [...work.values()].some((one) => one.hasRef?.() ?? true)

  /** Lets them finish, and says whether they did. */
  return async function settle(): Promise<boolean> {
    const waits = (ms: number) =>
      (ms < PROMISE_MS && promises.size > 0) || (ms < WORK_MS && isWorking())
    for (let ms = 0; waits(ms); ms += POLL_MS) await setTimeout(POLL_MS)
    hook.disable()
    return !isWorking()
  }
}
