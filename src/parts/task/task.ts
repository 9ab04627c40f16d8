import type { Tree } from '../../base/files/tree.ts'
import type { CheckSettings } from '../../data/checks.ts'
import type { TaskImage, WholeContainer } from '../../data/container.ts'
import type { RunnerName } from '../grader/project/registry.ts'
import type { ProjectRunner } from '../grader/project/test-runner.ts'

export interface Setup {
  run: string
  secrets: string[]
  /** It was worked out from the repository, since the task names none. */
  inferred?: boolean
}

export interface CommandSetting {
  run: string
  report: string
}

export interface ProjectSetting {
  project?: RunnerName
  /** Shell words. */
  args?: string
  cwd?: string
  tests?: string[]
  ignore?: string[]
}

export type GraderSetting =
  | 'pytest'
  | 'node'
  | 'vitest'
  | CommandSetting
  | ProjectSetting
  /** A Harbor task's `tests/test.sh`. */
  | { env: Record<string, string>; network: boolean }

/** A task folder, read once, so that an edit during a run can't get between its trials. */
export interface Task {
  /** The task folder's path from the project root. */
  name: string
  folder: string
  /** What stands for `spec.md` in a task of another format. */
  spec?: string
  starter: Tree
  /** What its setup made or changed, but for the largest folders. Set once the setup has run. */
  setupFiles?: Tree
  /** How the task is graded. Absent where it has no hidden tests. */
  grading?: Grading
  /** What to lay over the starter, deletions included. */
  solution?: Tree
  setup?: Setup
  /** The host's programs that its sandboxes get. */
  tools?: string[]
  /** The starter's `.git` is one that we made, so no fingerprint covers its files. */
  madeRepository?: boolean
  network: boolean
  image?: TaskImage
  /** Set where the work is all of a container. Its `solution` then holds a script to run. */
  container?: WholeContainer & { solutionEnv: Record<string, string> }
  /** The agent's time limit, for arms that set none. */
  timeMs?: number
  checks?: CheckSettings
  /** What no rewrite of its spec may drop. */
  requiredTerms: string[]
  /** The parts of its folder that no mount may show. */
  secretParts: string[]
  /** What the user should know about how it is run. */
  notes?: string[]
}

export interface Grading {
  grader: GraderSetting
  hidden: Tree
  /** How long the hidden tests may take. */
  timeoutMs?: number
  /** Set where the hidden tests lie among a repository's own, at their paths from its root. */
  project?: ProjectGrading
}

export interface ProjectGrading {
  runner: ProjectRunner
  cwd: string
  isTest(path: string): boolean
  /** The names of tests that don't count. */
  ignore: string[]
  addsCanary: boolean
}
