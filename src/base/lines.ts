const MAX_LINE_BYTES = 32 * 2 ** 20
const LINE_FEED = 10

/** Cuts a stream into lines, in bounded memory. An overlong line is dropped. */
export class Lines {
  readonly #onLine: (line: string) => void
  #parts: Buffer[] = []
  #bytes = 0

  /** `onLine` gets each line without its line feed. */
  constructor(onLine: (line: string) => void) {
    this.#onLine = onLine
  }

  add(chunk: Buffer): void {
    let rest = chunk
    for (let at = rest.indexOf(LINE_FEED); at >= 0; at = rest.indexOf(LINE_FEED)) {
      this.#hold(rest.subarray(0, at))
      this.#flush()
      rest = rest.subarray(at + 1)
    }
    this.#hold(rest)
  }

  /** Hands on a last line that had no line feed. */
  end(): void {
    if (this.#bytes > 0) this.#flush()
  }

  #hold(part: Buffer): void {
    this.#bytes += part.length
    if (this.#bytes <= MAX_LINE_BYTES) this.#parts.push(part)
  }

  #flush(): void {
    const line = this.#bytes <= MAX_LINE_BYTES ? Buffer.concat(this.#parts).toString() : undefined
    this.#parts = []
    this.#bytes = 0
    if (line !== undefined) this.#onLine(line)
  }
}

/** Parses JSON, and gives undefined where the text is none. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}
