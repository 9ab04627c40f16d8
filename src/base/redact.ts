import { type Entry, fileEntry, type Tree } from './files/tree.ts'

const MARK = '[redacted]'

/** Tells a real key from a placeholder such as "not-needed", which a solution might well hold. */
export function looksLikeKey(value: string): boolean {
  return value.length >= 20 || (value.length >= 10 && /\d/.test(value) && /[a-z]/i.test(value))
}

/** Takes secrets out of text and files: as they are, and as JSON, a URL or base64 writes them. */
export class Redactor {
  readonly #forms: string[]
  /** The secrets' forms with one character for each byte, for files that are not text. */
  readonly #byteForms: string[]

  constructor(secrets: string[]) {
    const forms = secrets.filter(Boolean).flatMap(formsOf)
    this.#forms = [...new Set(forms)].sort((a, b) => b.length - a.length)
    this.#byteForms = this.#forms.map((form) => Buffer.from(form).toString('latin1'))
  }

  text(text: string): string {
    return replace(text, this.#forms)
  }

  /** Every string and key of plain data. */
  data<Data>(data: Data): Data {
    if (this.#forms.length === 0) return data
    if (typeof data === 'string') return this.text(data) as Data
    if (typeof data !== 'object' || data === null) return data
    if (Array.isArray(data)) return data.map((item) => this.data(item)) as Data
    return Object.fromEntries(Object.entries(data).map((pair) => this.data(pair))) as Data
  }

  bytes(bytes: Buffer): Buffer {
    if (!this.#forms.some((form) => bytes.includes(form))) return bytes
    return Buffer.from(replace(bytes.toString('latin1'), this.#byteForms), 'latin1')
  }

  tree(tree: Tree): Tree {
    if (this.#forms.length === 0) return tree
    return new Map([...tree].map(([path, entry]) => [this.text(path), this.entry(entry)]))
  }

  /** Holds back only an end that could be the start of a secret. */
  async *stream(source: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let held: Buffer = Buffer.alloc(0)
    for await (const chunk of source) {
      const clean = this.bytes(Buffer.concat([held, chunk]))
      const cut = clean.length - this.#openEnd(clean)
      held = clean.subarray(cut)
      if (cut > 0) yield clean.subarray(0, cut)
    }
    if (held.length > 0) yield held
  }

  entry(entry: Entry): Entry {
    if (entry.type !== 'file') return this.data(entry)
    const { bytes } = entry
    const clean = this.bytes(bytes)
    return clean === bytes ? entry : { ...entry, ...fileEntry(clean, entry.executable) }
  }

  #openEnd(bytes: Buffer): number {
    const longest = Math.max(0, ...this.#byteForms.map(({ length }) => length))
    for (let length = Math.min(longest - 1, bytes.length); length > 0; length--) {
      const end = bytes.toString('latin1', bytes.length - length)
      if (this.#byteForms.some((form) => form.startsWith(end))) return length
    }
    return 0
  }
}

function replace(text: string, forms: string[]): string {
  return forms.reduce((clean, form) => clean.replaceAll(form, MARK), text)
}

function formsOf(secret: string): string[] {
  const bytes = Buffer.from(secret)
  // Inside longer base64, a secret starts at one of three offsets, and its ends blend in.
  const encoded = [0, 1, 2].map((skip) =>
    bytes.subarray(skip, bytes.length - ((bytes.length - skip) % 3)).toString('base64'),
  )
  return [
    secret,
    JSON.stringify(secret).slice(1, -1),
    encodeURIComponent(bytes.toString()),
    ...encoded.filter((form) => form.length >= 12),
  ]
}
