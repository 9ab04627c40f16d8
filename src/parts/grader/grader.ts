import type { Tree } from '../../base/files/tree.ts'
import type { TestResult } from '../../data/record.ts'
import type { Sandbox, SandboxContents, SandboxProvider, Solution } from '../sandbox/sandbox.ts'

/** A result as a runner gives it, with what tells which test it is. */
export interface ReportedResult extends TestResult {
  /** The file that declares the test, from the workspace's root. */
  file?: string
  /**
   * The same for all cases that one test function makes, whatever their names are, and different
   * for every other test. A case's name may come from the solution or the clock.
   */
  group?: string
  /** The test is written in a file of the solution's, as a doctest is, so it can't be put back. */
  inSolution?: boolean
}

/** One process's results. They count only if the canary among them failed. */
export type ProcessResults = ReportedResult[]

export interface Report {
  batches: ProcessResults[]
  /** What the runner printed. It is kept for people, and never read for results. */
  output: string
}

export interface GradingJob {
  /** The files to grade, with the hidden tests at `hidden/` unless the grader places them. */
  workspace: Tree
  /** The agent's files, without the hidden tests. */
  solution: Solution
  hidden: Tree
  /** A random name for a test that must fail. */
  canary: string
}

/** A way to run hidden tests and read their results. */
export interface Grader {
  /** What says which tests it runs, beside the task's setting. A change voids a baseline. */
  readonly identity?: unknown
  /** What else decides its results, such as the author's configuration. A change only regrades. */
  readonly configuration?: unknown
  /** Whether it adds the canary itself. A user's command may or may not. */
  readonly addsCanary: boolean
  /** It lays the hidden tests at their own paths, among the tests that the repository has. */
  readonly placesTests?: boolean
  /** Rejects with a `SetupError` when a program that it needs is missing. */
  check(sandboxes: SandboxProvider): Promise<void>
  contents(job: GradingJob): SandboxContents
  /** Resolves whatever the solution does. A report that is absent or unreadable has no batch. */
  run(sandbox: Sandbox, job: GradingJob, signal: AbortSignal): Promise<Report>
}
