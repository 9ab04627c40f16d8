import { setTimeout } from 'node:timers/promises'

/** Makes all trials that share a provider back off when one of them is told to. */
export class Throttle {
  #until = 0

  hold(ms: number): void {
    this.#until = Math.max(this.#until, performance.now() + ms)
  }

  /** `onWait` is told of each wait as it begins. Resolves at once on abort. */
  async wait(signal: AbortSignal, onWait?: (ms: number) => void): Promise<void> {
    for (
      let left = this.#until - performance.now();
      left > 1 && !signal.aborted;
      left = this.#until - performance.now()
    ) {
      onWait?.(left)
      await setTimeout(left, undefined, { signal }).catch(() => {})
    }
  }
}
