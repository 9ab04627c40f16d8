import { withDeadline } from '../../base/deadline.ts'
import type { Command, Exit, SandboxProvider, Solution } from '../../parts/sandbox/sandbox.ts'
import { SandboxError } from '../../parts/sandbox/sandbox.ts'
import type { AgentWork } from '../../store/work.ts'

/** Gives what a sandbox starts from, or undefined where the agent left nothing that could be kept. */
export function solutionOf({
  workspace,
  snapshot,
}: Pick<AgentWork, 'workspace' | 'snapshot'>): Solution | undefined {
  if (snapshot) return { workspace: new Map(), snapshot }
  return workspace ? { workspace } : undefined
}

/** Runs a command on a solution in a new sandbox. What the solution wrecks is an exit code. */
export async function runOn(
  sandboxes: SandboxProvider,
  contents: Parameters<SandboxProvider['create']>[0],
  { timeMs, ...command }: Command & { timeMs: number },
  signal: AbortSignal,
): Promise<Exit> {
  try {
    const sandbox = await sandboxes.create(contents, signal)
    const exit = await withDeadline(signal, timeMs, (deadline) =>
      sandbox.exec(command, deadline),
    ).finally(() => sandbox.close())
    signal.throwIfAborted()
    return exit
  } catch (error) {
    if (!(error instanceof SandboxError && error.afterUse)) throw error
    return { code: 137, stdout: error.message, stderr: '', truncated: false, aborted: false }
  }
}
