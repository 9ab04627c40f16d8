import type { Tree } from '../../base/files/tree.ts'
import type { Redactor } from '../../base/redact.ts'
import type { PreparedAgent } from '../../parts/agent/agent.ts'
import type { PreparedHarness } from '../../parts/harness/harness.ts'
import type { PreparedJudge, PreparedScorer } from '../../parts/scorer/scorer.ts'
import type { Task } from '../../parts/task/task.ts'
import type { ArmSettings } from './arm-schema.ts'
import type { TrialEnvironment } from './environments.ts'
import type { PromptSource } from './prompt-sources.ts'

/** One arm on one task. */
export interface Cell extends PromptSource, TrialEnvironment {
  task: Task
  /** The files that the agent starts with, over the setup's layer. */
  workspace: Tree
  /** Those of them that the arm brings. */
  armFiles: Tree
  agentFiles: ReturnType<NonNullable<PreparedAgent['filesFor']>>
  /** The arm's, with the task's own time limit where the arm sets none. */
  limits: ArmSettings['limits']
  /** The scorers of this arm on this task, by fingerprint. */
  scorers: Map<string, PreparedScorer>
}

export interface PreparedArm {
  name: string
  settings: ArmSettings
  agent: PreparedAgent
  harness: PreparedHarness | undefined
  judges: PreparedJudge[]
  /** Takes the agent's secrets out of all that is stored of its trials. */
  redactor: Redactor
  cells: Cell[]
}

/** A trial, with all that it takes to run it here. */
export interface ReadyTrial {
  id: number
  number: number
  prompt: string
  arm: PreparedArm
  cell: Cell
}
