// A clock that stands still while this process is paused, as by Ctrl-Z or a closed lid.

const BEAT_MS = 200
// A busy machine delays a timer too, but not by this much.
const PAUSE_MS = 900

let last: { at: number; cpuMs: number } | undefined
let paused = 0

/** The time that this process has been paused for, since this was first asked. */
export function pausedMs(): number {
  const { user, system } = process.cpuUsage()
  const now = { at: performance.now(), cpuMs: (user + system) / 1000 }
  if (!last) setInterval(pausedMs, BEAT_MS).unref()
  const idleMs = last ? now.at - last.at - (now.cpuMs - last.cpuMs) : 0
  if (idleMs > PAUSE_MS) paused += idleMs - BEAT_MS / 2
  last = now
  return paused
}

export const awakeNow = () => -pausedMs() + performance.now()

/** A timer set past this fires at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1

/** Like `setTimeout`, on this clock. Gives the function that cancels it. */
export function afterAwakeMs(ms: number, act: () => void): () => void {
  const due = awakeNow() + ms
  let timer = setTimeout(check, Math.min(ms, MAX_TIMER_MS))
  function check(): void {
    const left = due - awakeNow()
    if (left > 0) timer = setTimeout(check, Math.min(left, MAX_TIMER_MS))
    else act()
  }
  return () => clearTimeout(timer)
}
