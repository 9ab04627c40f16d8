import type { Exit, LiveCommand } from './sandbox.ts'

/** Keeps the start and the end of a stream of any length, in bounded memory. */
export class BoundedOutput {
  readonly #half: number
  readonly #head: Buffer[] = []
  readonly #tail: Buffer[] = []
  #tailBytes = 0
  #total = 0

  constructor(maxBytes = 2 ** 20) {
    this.#half = Math.ceil(maxBytes / 2)
  }

  add(chunk: Buffer): void {
    const room = Math.max(0, this.#half - this.#total)
    this.#total += chunk.length
    if (room > 0) this.#head.push(chunk.subarray(0, room))
    if (room >= chunk.length) return
    this.#tail.push(chunk.subarray(room))
    this.#tailBytes += chunk.length - room
    while (this.#tailBytes - (this.#tail[0]?.length ?? 0) >= this.#half) {
      this.#tailBytes -= this.#tail.shift()?.length ?? 0
    }
  }

  get truncated(): boolean {
    return this.#total > 2 * this.#half
  }

  /** Invalid UTF-8 becomes U+FFFD. */
  text(): string {
    if (!this.truncated) return Buffer.concat([...this.#head, ...this.#tail]).toString()
    const tail = Buffer.concat(this.#tail).subarray(-this.#half)
    const cut = this.#total - 2 * this.#half
    return `${Buffer.concat(this.#head)}\n[${cut} bytes left out]\n${tail}`
  }
}

/** Gathers what a command prints, for its follower and for its `Exit`. */
export function outputOf({ maxBytes, onStdout }: LiveCommand) {
  const [stdout, stderr] = [new BoundedOutput(maxBytes), new BoundedOutput(maxBytes)]
  return {
    onStdout(chunk: Buffer): void {
      stdout.add(chunk)
      onStdout?.(chunk)
    },
    onStderr: (chunk: Buffer): void => stderr.add(chunk),
    exit: (code: number, aborted: boolean): Exit => ({
      code,
      stdout: stdout.text(),
      stderr: stderr.text(),
      truncated: stdout.truncated || stderr.truncated,
      aborted,
    }),
  }
}

export type CommandOutput = ReturnType<typeof outputOf>
