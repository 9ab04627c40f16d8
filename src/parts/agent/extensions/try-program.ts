import { withDeadline } from '../../../base/deadline.ts'
import { quote } from '../../../base/shell.ts'
import type { Exit, Sandbox } from '../../sandbox/sandbox.ts'

/** Runs a program off the agent's clock, with no input, to hear what it says of a set-up. */
export function tryProgram(
  sandbox: Sandbox,
  argv: string[],
  env: Record<string, string> | undefined,
  timeMs: number,
): Promise<Exit> {
  const run = argv.map(quote).join(' ')
  return withDeadline(new AbortController().signal, timeMs, (signal) =>
    sandbox.exec({ run, env, stdin: '' }, signal),
  )
}
