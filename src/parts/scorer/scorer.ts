// The seam for all that judges a trial beside its hidden tests.

import type { z } from 'zod'
import type { Tree } from '../../base/files/tree.ts'
import type { JudgeDescription, JudgeVerdict } from '../../data/judge.ts'
import type { Metric } from '../../data/metrics.ts'
import type { AgentTermination, Score } from '../../data/record.ts'
import type { Action } from '../../data/transcript.ts'
import type { AuditedTrial } from '../harness/harness.ts'
import type { Command, Exit } from '../sandbox/sandbox.ts'

/** A finished trial, as a scorer sees it. It holds no arm name and no treatment. */
export interface ScoredTrial extends AuditedTrial {
  /** What the agent was asked, before a harness or a request added anything. */
  prompt: string
  reply: string | null
  termination: AgentTermination
  /** What the agent changed, as a unified diff. Null where its workspace could not be kept. */
  diff: string | null
  /** What the agent did. Null where it doesn't tell. */
  actions: Action[] | null
}

export interface ScoreContext {
  /**
   * Runs a shell line in a clean sandbox, on a copy of the agent's workspace. Each call gets a new
   * one. It resolves on any exit code. `timeMs` is 300,000 by default.
   */
  exec(command: Command & { timeMs?: number }): Promise<Exit>
  /** Whether the workspace has a file or folder, be it the agent's or the setup's. */
  exists(path: string): boolean
  /** Aborts when the run is cancelled. */
  signal: AbortSignal
}

export interface Scorer {
  /** The values that it gives, by name. By default more of a rate is better, and less of a measure. */
  values: Record<string, { kind: Metric['kind']; better?: Metric['better'] }>
  /** Called on the host, once for each counted trial. If it throws, the trial is kept for the next run. */
  score(trial: ScoredTrial, context: ScoreContext): Score | Promise<Score>
}

/** A score as it is stored. */
export interface StoredScore extends Score {
  /** What the scorer's command printed. */
  output?: string
  /** A judge's answer, from which its value follows. */
  verdict?: JudgeVerdict
}

/** A score that is not settled lets its trial count, and the next run asks for it again. */
export const isSettled = (scores: Record<string, StoredScore>) =>
  Object.values(scores).every(({ verdict }) => verdict?.passed !== null)

/** A scorer that has been checked, be it ours or the user's. */
export interface PreparedScorer {
  /** The scorer's name in the store. */
  name: string
  /** What decides its values. A change scores stored trials again, and runs no agent. No paths. */
  identity: unknown
  /** Its values may rest on the hidden tests' results, so new tests score the trials again. */
  readsTests: boolean
  /** The scorer's values, where they are not among our own rates. */
  metrics?: Metric[]
  /** Called with the reference solution before any trial. Rejects with a `SetupError` if it can't work. */
  rehearse?(context: ScoreContext): Promise<void>
  score(trial: ScoredTrial, context: ScoreContext): StoredScore | Promise<StoredScore>
}

/** What a judge is told of a task. None of it depends on the arm. */
export interface JudgedTask {
  name: string
  spec: string | null
  expectations: string[]
  /** The files that every arm starts with. */
  starter: Tree
}

/** A model that judges trials. Each of its questions is a scorer, so that each answer is paid for once. */
export interface PreparedJudge {
  description: JudgeDescription
  secrets: string[]
  notes: string[]
  /** Why its cost can't be counted toward a budget, if it can't. */
  unpriced: string | undefined
  questionsOn(task: JudgedTask): PreparedScorer[]
}

/** All that the engine and the option schemas know of one kind of entry in an arm's `scorers`. */
export interface ScorerDescriptor<Schema extends z.ZodObject = z.ZodObject> {
  kind: string
  /** How an experiment writes it, such as `scorer(path)`. */
  usage: string
  schema: Schema
  /** The user's modules that it reads, which a worker must be sent. */
  modules?(settings: z.output<Schema>): string[]
  /** The user's other files that it reads, from the project root. */
  files?(settings: z.output<Schema>, root: string): string[]
  /** Its values. This needs no key, which a run that has workers may lack. */
  metrics(settings: z.output<Schema>, root: string): Promise<Metric[]>
  /** Spends nothing. A `SetupError` from here is a clause about the arm. */
  load(
    settings: z.output<Schema>,
    root: string,
    env: NodeJS.ProcessEnv,
  ): Promise<PreparedScorer | PreparedJudge>
}
