import type { LeftOutTest } from '../parts/grader/expectation.ts'
import type { VagueWord } from '../parts/prompt/spec/vague.ts'

export interface TaskCheck extends TaskFindings {
  task: string
  vague: (VagueWord & { file: string })[]
  /** What was worked out from its repository. Null unless a repository's own tests grade it. */
  project: { runner: string; cwd: string; setup: string | null; hidden: string[] } | null
  /** What the user should know about how it is run. */
  notes: string[]
}

/** What running a task's hidden tests on its own solutions showed. */
export interface TaskFindings {
  /** Null where it did not pass, or the task has none. */
  reference: { tests: number; repeats: number } | null
  starter: { passed: number; total: number } | null
  leftOut: LeftOutTest[]
  /** `unloaded` says that no test ran, so that it shows nothing about them. */
  mutants: { name: string; caughtBy: string[]; unloaded: boolean }[]
  /** Each names its cause and its fix. Empty where the task is sound. */
  problems: string[]
}
