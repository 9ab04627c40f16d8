import { randomBytes } from 'node:crypto'

/** Text that no command's output holds by chance. */
export function newMark(): string {
  return `\x01${randomBytes(12).toString('hex')}`
}

/** Splits a stream into its bytes, and the values of the lines that start with a mark. */
export class Marks {
  readonly #mark: Buffer
  readonly #onBytes: (chunk: Buffer) => void
  readonly #onMark: (value: string) => void
  #held: Buffer = Buffer.alloc(0)

  constructor(mark: string, onBytes: (chunk: Buffer) => void, onMark: (value: string) => void) {
    this.#mark = Buffer.from(mark)
    this.#onBytes = onBytes
    this.#onMark = onMark
  }

  add(chunk: Buffer): void {
    const mark = this.#mark
    const bytes = this.#held.length > 0 ? Buffer.concat([this.#held, chunk]) : chunk
    const at = bytes.indexOf(mark)
    const open = bytes.lastIndexOf(mark[0] as number)
    const begun = open >= 0 && bytes.subarray(open).equals(mark.subarray(0, bytes.length - open))
    const cut = at >= 0 ? at : begun ? open : bytes.length
    const end = at >= 0 ? bytes.indexOf('\n', at) : -1
    this.#held = end >= 0 ? Buffer.alloc(0) : bytes.subarray(cut)
    if (cut > 0) this.#onBytes(bytes.subarray(0, cut))
    if (end < 0) return
    this.#onMark(bytes.toString('latin1', at + mark.length, end))
    this.add(bytes.subarray(end + 1))
  }

  flush(): void {
    if (this.#held.length > 0) this.#onBytes(this.#held)
    this.#held = Buffer.alloc(0)
  }
}
