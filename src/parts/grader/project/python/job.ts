// The files that run pytest inside a grading sandbox, and what they are told.
import { overlay, type Tree, treeOf } from '../../../../base/files/tree.ts'
import { runnerFiles } from '../../runner.ts'

/** Paths start at the workspace's root. */
export interface PytestJob {
  canary: string
  cwd: string
  /** Folders to put on the import path. */
  importFolders: string[]
  /** Folders to put on the import path of the processes that tests start. */
  subprocessFolders: string[]
  /** Folders that go on both paths if the setup installed a copy of what is in them. */
  packageFolders: string[]
  /** Modules of the workspace that an entry point may load as plugins. */
  ownPlugins: string[]
  /** Whether plugins load that the task's setup did not install. */
  hostPlugins: boolean
  /** Set to run only `hidden/`, with the copy at `python/settings/` of the file at this path. */
  hidden?: { settings: string }
}

export const PYTEST_SCRIPT = 'python/run_pytest.py'
const MODULES = ['job', 'plugin', 'results', 'trust', 'hidden']

export function pytestFiles(job: PytestJob): Tree {
  const scripts = runnerFiles(
    PYTEST_SCRIPT,
    ...MODULES.map((name) => `python/trials_pytest_${name}.py`),
  )
  return overlay(scripts, treeOf({ 'python/pytest-job.json': JSON.stringify(job) }))
}
