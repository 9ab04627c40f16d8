// The seam that a test runner, such as pytest or Go's, plugs into to grade a repository.
import type { Tree } from '../../../base/files/tree.ts'
import type { Sandbox } from '../../sandbox/sandbox.ts'
import type { Report } from '../grader.ts'
import type { Ownership } from '../restore.ts'

/** A repository, and what its task says about running its tests. Paths start at its root. */
export interface Project {
  /** The files that the agent starts with, before the setup. */
  starter: Tree
  /** The starter with the solution and the hidden tests laid over it. Its settings apply. */
  reference: Tree
  /** The folder that the tests run in. Empty for the root. */
  cwd: string
  /** Shell words to add to the runner's command. Empty where there are none. */
  args: string
}

export interface TestRunner {
  /**
   * The folder to run in so that the tests among `paths` run, or undefined where the repository
   * shows no sign that this runner runs them. With no `paths`, the root is asked about.
   */
  locate(reference: Tree, paths: string[]): string | undefined
  /** Runs nothing. Throws a `SetupError`, as a clause about the task, for a project it can't run. */
  open(project: Project): ProjectRunner
}

export interface ProjectJob {
  /** The files to grade, with the author's tests and settings in place. */
  workspace: Tree
  /** The files as the agent left them, before the author's tests and settings were put back. */
  unrestored: Tree
  /** A random name for a test that must fail. It is an identifier that starts with `test_`. */
  canary: string
}

/** A test runner, as one project has set it up. */
export interface ProjectRunner {
  /** The host's programs that `run` needs, such as `go`. Node and Python are always there. */
  tools: string[]
  /** The shell line that installs the starter's dependencies, from the root, and its programs. */
  install: { run: string; tools: string[] } | undefined
  /** Whether this runner's convention makes the file a test. Test folders are known without it. */
  isTestFile(path: string): boolean
  /** Source files that have tests in them, and so must not change while the tests run. */
  withInlineTests?: string[]
  /** Who decides the contents of a file that is no test. */
  ownerOf(path: string): Ownership
  /** Files to lay over the workspace, such as a canary, and our own files to keep outside it. */
  extraFiles(job: ProjectJob): { workspace?: Tree; support?: Tree }
  /** Resolves whatever the solution does. Commands start in the root, not in `cwd`. */
  run(sandbox: Sandbox, job: ProjectJob, signal: AbortSignal): Promise<Report>
}
