// Runs the hidden tests on a task's reference solution.
import { withDeadline } from '../../base/deadline.ts'
import { SetupError } from '../../base/errors.ts'
import { overlay } from '../../base/files/tree.ts'
import type { Solution } from '../sandbox/sandbox.ts'
import type { Task } from '../task/task.ts'
import { type HiddenTests, runHiddenTests, verifiedResults } from './grade.ts'
import { harborScripts, solveCommand } from './harbor.ts'

export const REFERENCE_TIMEOUT_MS = 600_000

/** Lends `use` what the reference solution leaves. */
export async function withReference<T>(
  task: Task,
  { sandboxes, hide }: HiddenTests,
  signal: AbortSignal,
  use: (reference: Solution) => Promise<T>,
): Promise<T> {
  const { starter, solution, container } = task
  if (!solution) {
    throw new SetupError(
      'it has hidden tests but no solution/ folder. Add files there that pass them, or a solution.patch: they show which tests a trial must pass.',
    )
  }
  if (!container) return use({ workspace: overlay(starter, solution) })
  const sandbox = await sandboxes.create({
    workspace: starter,
    support: harborScripts(solution),
    hide,
  })
  const snapshot = await withDeadline(
    signal,
    task.timeMs ?? REFERENCE_TIMEOUT_MS,
    async (deadline) => {
      await sandbox.exec(solveCommand(sandbox, task), deadline)
      return (await sandbox.snapshot?.()) as string
    },
  ).finally(() => sandbox.close())
  return use({ workspace: new Map(), snapshot }).finally(() => sandboxes.discard?.(snapshot))
}

export type ReferenceRun = Awaited<ReturnType<typeof tryReference>>

export async function tryReference(
  task: Task,
  tests: HiddenTests,
  reference: Solution,
  signal: AbortSignal,
) {
  const run = await runHiddenTests(
    tests,
    reference,
    task.grading?.timeoutMs ?? REFERENCE_TIMEOUT_MS,
    signal,
  )
  const canary = tests.grader.addsCanary || run.batches.flat().some(run.isCanary)
  return { run, canary, ...verifiedResults(run, canary) }
}
