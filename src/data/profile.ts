import type { DeclaredArm } from './arm.ts'
import type { JudgeDescription } from './judge.ts'
import type { Metric } from './metrics.ts'
import type { Material } from './tally.ts'

/** All that planning needs of an arm. It is plain data, and so can come from another machine. */
export interface ArmProfile {
  name: string
  n: number
  /** The name of its spec's file. */
  specFile: string
  answer?: string
  /** The arm's result is an answer, not a change to the code. */
  answers: boolean
  /** The small files that its agent starts with, where that is so. */
  material: Material['files']
  /** A trial of it can cost money. */
  paid: boolean
  /** We can't see all that its agent depends on. */
  opaque: boolean
  /** The arm's sandbox serves one trial at a time. */
  serial: boolean
  /** Names the arm's provider. Arms with the same one share a rate limit. */
  provider: string
  description: ArmDescription
  cells: CellProfile[]
  /** The results of the arm's prompt function, by task and trial. They are added for planning. */
  prompts?: string[][]
  /** The arm's place in a matrix, which is added for planning too. */
  place?: DeclaredArm['place']
}

export interface CellProfile {
  task: string
  spec: string | null
  /** Every trial's prompt, unless a function gives it. Empty where a trial has yet to rewrite the spec. */
  prompt: string
  rewrite?: { recipe: string; per: 'trial' | 'arm'; byModel: boolean }
  /** What the run fingerprint covers beside the prompt. */
  identity: Record<string, unknown>
  /** The grade fingerprint, and the stored listing of the hidden tests. */
  graded: { by: string; hidden: string } | null
  /** The fingerprints of its scorers. */
  scoredBy: string[]
  /** Set where shards have been merged: their seed and sample, and the trials that they ran anew. */
  merged?: { seed: number; sampleId: number; fresh: number[] }
}

/** How an arm was set up in a run. */
export interface ArmDescription {
  agent: string
  sandbox: string
  isolated: boolean
  scripted: boolean
  /** The rewriter's style and model, where the arm rewrites the spec. */
  rewriter?: string
  /** Set where watch mode ran only a few trials, in place of `fullN` a task. */
  preview?: { fullN: number }
  /** Such as 2/4, where it has only a share of its trials. */
  shard?: string
  notes: string[]
  judges?: JudgeDescription[]
  /** A rate for each skill and MCP server that the arm gives its agent. */
  uses?: Metric[]
  /** The user's own rates and measures. */
  metrics?: Metric[]
  /** What may end it before `maxN` trials a task. */
  stopEarly?: { by: 'comparison' | 'gate'; maxN: number }
  /** Its tasks are drawn unevenly, so its rates and measures are weighted. */
  drawn?: boolean
  /** Its options with the defaults filled in, and the agent and sandbox as resolved. */
  settings: { limits: { timeMs: number }; [option: string]: unknown }
}

export const hasPaidJudge = ({ description }: Pick<ArmProfile, 'description'>) =>
  Boolean(description.judges?.some(({ paid }) => paid))
