import { randomUUID } from 'node:crypto'
import type { Readable } from 'node:stream'
import { lastWords } from '../child.ts'
import { Marks, newMark } from '../marks.ts'
import { BoundedOutput } from '../output.ts'
import { SandboxError } from '../sandbox.ts'
import type { Driver } from './driver.ts'
import { APPEND, OURS, PRELUDE } from './scripts.ts'

// A request to OpenShell's gateway holds 1 MiB at most. `upload` would skip git-ignored files.
const PIECE_BYTES = 768 * 1024
const LOG_LINES = 200

export interface ScriptOptions {
  stdin?: Uint8Array
  signal?: AbortSignal
  onStdout?(chunk: Buffer): void
  onStderr?(chunk: Buffer): void
}

export interface ScriptEnd {
  began: boolean
  /** The script's exit code. Absent where it didn't reach its end. */
  code: number | undefined
  /** What NemoClaw and the script last printed to stderr. */
  complaint: string
}

/** One sandbox in NemoClaw, in which our scripts run. */
export class Remote {
  readonly driver: Driver
  readonly name: string

  constructor(driver: Driver, name: string) {
    this.driver = driver
    this.name = name
  }

  async run(script: string, args: string[], options: ScriptOptions = {}): Promise<ScriptEnd> {
    const { stdin, signal, onStdout, onStderr } = options
    const mark = newMark()
    const values: string[] = []
    const flags = ['--no-tty', stdin ? '--stdin' : '--no-stdin']
    const argv = ['bash', '-c', PRELUDE + script, 'bash', mark, ...args]
    const result = await this.driver.call([this.name, 'exec', ...flags, '--', ...argv], {
      stdin,
      signal,
      follow({ stdout, stderr }) {
        between(stdout, mark, values, onStdout)
        between(stderr, mark, [], onStderr)
      },
    })
    return {
      began: values.length > 0,
      code: values.length > 1 ? Number(values[1]) : undefined,
      complaint: lastWords({ ...result, stderr: result.stderr.replaceAll(`${mark}\n`, '') }),
    }
  }

  /** Gives what the script printed. `doing` completes "NemoClaw could not…". */
  async must(doing: string, script: string, args: string[], stdin?: Uint8Array): Promise<string> {
    const stdout = new BoundedOutput(2 ** 20)
    const { code, complaint } = await this.run(script, args, {
      stdin,
      onStdout: (chunk) => stdout.add(chunk),
    })
    if (code !== 0) throw new SandboxError(`NemoClaw could not ${doing}: ${complaint}`)
    return stdout.text()
  }

  async logs(): Promise<string> {
    return (await this.driver.call([this.name, 'logs', '--tail', String(LOG_LINES)])).stdout
  }

  /** Writes all but the last piece to a new file. The script that uses the file brings the rest. */
  async send(bytes: Buffer): Promise<{ file: string; rest: Buffer }> {
    const file = `${OURS}/${randomUUID()}/in`
    let rest = bytes
    for (; rest.length > PIECE_BYTES; rest = rest.subarray(PIECE_BYTES)) {
      await this.must('take a file', APPEND, [file], rest.subarray(0, PIECE_BYTES))
    }
    return { file, rest }
  }
}

/** Hands on what lies between a stream's two marks, and adds their values to `values`. */
function between(
  stream: Readable | null,
  mark: string,
  values: string[],
  take?: (chunk: Buffer) => void,
) {
  const marks = new Marks(
    mark,
    (chunk) => values.length === 1 && take?.(chunk),
    (value) => values.push(value),
  )
  stream?.on('data', (chunk) => marks.add(chunk))
}
