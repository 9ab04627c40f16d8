import { isAtOrBelow } from '../../base/files/tree.ts'
import { check } from '../../base/input/check.ts'
import { commandSchema } from '../../parts/agent/custom/schemas.ts'
import type { Exit } from '../../parts/sandbox/sandbox.ts'
import type { ScoreContext } from '../../parts/scorer/scorer.ts'
import type { AgentWork } from '../../store/work.ts'
import type { Cell } from '../prepare/prepared.ts'
import { runOn, solutionOf } from './run-on.ts'

const COMMAND_MS = 300_000

const NO_WORKSPACE: Exit = {
  code: 137,
  stdout: 'The agent left no workspace that could be kept.',
  stderr: '',
  truncated: false,
  aborted: false,
}

/** What a scorer may ask about one piece of work. */
export function scoreContext(
  { gradingSandboxes, setupLayer, task }: Pick<Cell, 'gradingSandboxes' | 'setupLayer' | 'task'>,
  work: Pick<AgentWork, 'workspace' | 'snapshot'>,
  signal: AbortSignal,
): ScoreContext {
  const solution = solutionOf(work)
  let paths: string[] | undefined
  return {
    signal,
    exists(wanted) {
      paths ??= [...setupLayer.whole(work.workspace ?? new Map()).keys()]
      return paths.some((path) => isAtOrBelow(path, wanted))
    },
    async exec(given) {
      const command = check(commandSchema, given, () => 'exec()', 'key')
      if (!solution) return NO_WORKSPACE
      const contents = { ...solution, hide: [task.folder] }
      const run = () =>
        runOn(gradingSandboxes, contents, { timeMs: COMMAND_MS, ...command }, signal)
      const first = await run()
      // The machine may have killed or starved it, and the score is stored for good.
      return first.aborted || [137, 143].includes(first.code) ? run() : first
    },
  }
}
