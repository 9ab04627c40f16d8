// A setup that runs on other files than a task's starter, so that many tasks can share its result.
import { STARTER_TIME, withTimes } from '../../../base/files/attributes.ts'
import {
  changesBetween,
  filterTree,
  hashTree,
  overlay,
  parentsOf,
  present,
  type Tree,
} from '../../../base/files/tree.ts'
import type { BackendContext } from '../../../parts/sandbox/backend.ts'
import type { SandboxProvider } from '../../../parts/sandbox/sandbox.ts'
import { gitFolderFor, isInGitFolder } from '../../../parts/task/repository.ts'
import type { Setup, Task } from '../../../parts/task/task.ts'
import type { SetupResult } from './cache.ts'
import { keepsHome, setupResult } from './run.ts'

/** Tasks with the same key get the same result. */
export const sharedKey = (task: Task, { run }: Setup, files: Tree) => [
  run,
  hashTree(files),
  task.madeRepository,
  keepsHome(task),
]

export async function sharedResult(
  task: Task,
  setup: Setup,
  files: Tree,
  sandboxes: SandboxProvider,
  context: BackendContext,
): Promise<SetupResult> {
  const starter = task.madeRepository ? overlay(files, await gitFolderFor(files, context)) : files
  return setupResult({ ...task, starter }, setup, sandboxes, context)
}

/**
 * The result as if the task's starter had been checked out after the setup. Its files that differ
 * win, and are newer than all that the setup built, so that a build tool builds them again.
 */
export function movedToStarter(result: SetupResult, setUpOn: Tree, starter: Tree): SetupResult {
  const own = filterTree(starter, (path) => !isInGitFolder(path))
  const changes = changesBetween(setUpOn, own)
  let latest = STARTER_TIME
  for (const tree of [result.loose, result.workspace.tree, result.home.tree])
    for (const { mtime = 0 } of tree.values()) latest = Math.max(latest, mtime)
  const kept = filterTree(
    result.loose,
    (path) => ![path, ...parentsOf(path)].some((at) => changes.has(at)),
  )
  const newer = withTimes(present(changes), () => latest + 1000)
  return { ...result, loose: overlay(kept, newer) }
}
