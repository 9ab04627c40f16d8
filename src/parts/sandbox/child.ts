import type { ChildProcess } from 'node:child_process'
import { constants } from 'node:os'
import { codeOf } from '../../base/errors.ts'
import { BoundedOutput } from './output.ts'

const OUTPUT_BYTES = 2 ** 20
const TAIL_LENGTH = 2000

export interface ProcessResult {
  code: number
  stdout: string
  stderr: string
}

export function isAlive(child: ChildProcess): boolean {
  return child.exitCode === null && child.signalCode === null
}

/** Its exit code as a shell reports it, once its streams have ended. 127 if it never started. */
export function closeOf(child: ChildProcess): Promise<number> {
  return new Promise((resolve) => {
    child.on('error', () => resolve(127))
    child.on('close', (code, signal) =>
      resolve(code ?? 128 + constants.signals[signal ?? 'SIGKILL']),
    )
  })
}

/** One that never started, or that a signal ended, has no exit code, and execa says why. */
export function fromExeca(ended: {
  exitCode?: number
  stdout?: string
  stderr?: string
  shortMessage?: string
}): ProcessResult {
  const { exitCode, stdout = '', stderr = '', shortMessage = '' } = ended
  return {
    code: exitCode ?? 127,
    stdout,
    stderr: exitCode === undefined ? `${stderr}${shortMessage}` : stderr,
  }
}

/** For a program that passes on an agent's output. execa would end it at a limit, and we keep both ends. */
export async function resultOfProcess(
  child: ChildProcess,
  keep = { stdout: true },
): Promise<ProcessResult> {
  const [stdout, stderr] = [new BoundedOutput(OUTPUT_BYTES), new BoundedOutput(OUTPUT_BYTES)]
  if (keep.stdout) child.stdout?.on('data', (chunk) => stdout.add(chunk))
  child.stderr?.on('data', (chunk) => stderr.add(chunk))
  child.on('error', (error) => stderr.add(Buffer.from(error.message)))
  const code = await closeOf(child)
  return { code, stdout: stdout.text(), stderr: stderr.text() }
}

/** The end of what a program printed, for a message. */
export function lastWords({ code, stdout, stderr }: ProcessResult): string {
  return `${stdout.trim()}\n${stderr.trim()}`.trim().slice(-TAIL_LENGTH) || `exit code ${code}`
}

export function isGone(pid: number): boolean {
  try {
    process.kill(pid, 0)
    return false
  } catch (error) {
    return codeOf(error) === 'ESRCH'
  }
}
