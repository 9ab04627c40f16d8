// Follows what `cargo test` prints, and keeps what it says of each test binary.
import { posix } from 'node:path'
import { z } from 'zod'
import { parseJson } from '../../../../base/lines.ts'
import { OUTPUT_BYTES } from '../../runner.ts'

const MESSAGE_LENGTH = 2000
/** A process that a test starts can print into the middle of this line. */
const TEST_LINE = /test (\S+)(?: - should panic)? \.\.\. (ok|FAILED|ignored)?/g
const DOCTEST_LINE = /^test (.+ \(line \d+\))(?: - [\w ]+)? \.\.\. (ok|FAILED|ignored)?/g
const SUMMARY = /^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored/

const messageSchema = z.object({
  reason: z.string(),
  executable: z.string().nullish(),
  target: z.object({ name: z.string(), src_path: z.string(), doctest: z.boolean() }).optional(),
  message: z.object({ level: z.string(), rendered: z.string().nullable() }).optional(),
})

/** What one test binary printed, or rustdoc for one library. */
export class Suite {
  /** Each test that was announced, with the word after its name, if one came. */
  readonly announced = new Map<string, string | undefined>()
  /** The harness's closing lists of failures. Nothing else prints while it writes them. */
  readonly failureLists: string[][] = []
  readonly messages = new Map<string, string>()
  /** How many tests its summaries count. */
  counted = 0
  /** Cargo says that it exited with an error. */
  failed = false
  tail = ''
  readonly root: string
  readonly isDoc: boolean
  #list: string[] | undefined
  #explaining: string | undefined

  constructor(root: string, isDoc: boolean) {
    this.root = root
    this.isDoc = isDoc
  }

  add(line: string): void {
    this.tail = `${this.tail}${line}\n`.slice(-MESSAGE_LENGTH)
    this.failed ||= /error: (doc)?test failed, to rerun pass /.test(line)
    const [, heading] = /^---- (.+) stdout ----$/.exec(line) ?? []
    const summary = SUMMARY.exec(line)
    if (summary) {
      if (this.#list) this.failureLists.push(this.#list)
      for (const count of summary.slice(1)) this.counted += Number(count)
    }
    if (summary || heading || line === 'failures:') {
      this.#list = line === 'failures:' ? [] : undefined
      this.#explaining = heading
    } else if (this.#explaining) {
      const message = this.messages.get(this.#explaining) ?? ''
      if (message.length < MESSAGE_LENGTH)
        this.messages.set(this.#explaining, `${message}${line}\n`)
    } else if (this.#list && line.startsWith('    ')) this.#list.push(line.trim())
    else this.#announce(line)
  }

  #announce(line: string): void {
    for (const [, name = '', word] of line.matchAll(this.isDoc ? DOCTEST_LINE : TEST_LINE)) {
      const earlier = this.announced.get(name)
      if (earlier === undefined || earlier === 'ok') this.announced.set(name, word ?? earlier)
    }
  }
}

export class CargoOutput {
  /** By the name of the binary, or of the library whose doctests ran. */
  readonly suites = new Map<string, Suite>()
  /** The compiler's errors and cargo's own, from before the first test. */
  errors = ''
  readonly #binaries = new Map<string, string>()
  readonly #libraries = new Map<string, string>()
  #current: Suite | undefined

  add(line: string): void {
    const [, binary = ''] = / {5}Running .* \((.+)\)$/.exec(line) ?? []
    const [, library = ''] = / {3}Doc-tests (\S+)$/.exec(line) ?? []
    const name = posix.basename(binary) || library.replaceAll('-', '_')
    const root = (library ? this.#libraries : this.#binaries).get(name)
    if (root !== undefined) {
      this.#current = this.suites.get(name) ?? new Suite(root, Boolean(library))
      this.suites.set(name, this.#current)
    } else if (this.#current) this.#current.add(line)
    else this.#addFromBuild(line)
  }

  #addFromBuild(line: string): void {
    const { data } = messageSchema.safeParse(parseJson(line))
    const { target, executable, message } = data ?? {}
    if (target && executable) this.#binaries.set(posix.basename(executable), target.src_path)
    if (target?.doctest) this.#libraries.set(target.name.replaceAll('-', '_'), target.src_path)
    // Cargo puts its word for a step, such as "Compiling", at the right of twelve columns.
    const isProgress = /^(?=.{12} ) +[A-Z]\w+ |^warning/.test(line)
    const own = data || isProgress ? '' : `${line}\n`
    const error = message?.level === 'error' ? (message.rendered ?? '') : own
    if (!this.errors.includes(error)) this.errors = (this.errors + error).slice(0, OUTPUT_BYTES)
  }
}
