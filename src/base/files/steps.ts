// File work is written once, as a generator that pauses after each entry, and run in either way.
import { setImmediate } from 'node:timers/promises'

const SLICE_MS = 5

export type Steps<Result> = Generator<void, Result>

export function runAtOnce<Result>(steps: Steps<Result>): Result {
  for (;;) {
    const step = steps.next()
    if (step.done) return step.value
  }
}

/** Lets other work in often, so that one trial's files never land on another agent's clock. */
export async function runInSlices<Result>(steps: Steps<Result>): Promise<Result> {
  for (let sliceStart = performance.now(); ; ) {
    const step = steps.next()
    if (step.done) return step.value
    if (performance.now() - sliceStart < SLICE_MS) continue
    await setImmediate()
    sliceStart = performance.now()
  }
}
