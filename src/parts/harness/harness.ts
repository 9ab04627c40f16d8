import type { Files } from '../../base/files/view.ts'
import type { AuditFinding, Claim, TestResult } from '../../data/record.ts'
import type { TranscriptEvent } from '../../data/transcript.ts'

/** What a harness adds for one trial. */
interface Briefing {
  /** Replaces the prompt. */
  prompt?: string
  /** Text by workspace path, laid over the starter files. */
  files?: Record<string, string>
}

export interface AuditedTrial {
  /** The workspace as the agent got it, and as it left it. */
  before: Files
  after: Files
  /** The hidden tests' results. Empty where the task has none. */
  testResults: TestResult[]
  transcript: TranscriptEvent[]
  claim: Claim | null
}

/** A way of working that is put to any agent. It runs on the host, off the agent's clock. */
export interface Harness {
  /** It is called again for each audit, and must give the same each time. */
  prepare(trial: { prompt: string; number: number }): Briefing | Promise<Briefing>
  /** What went against the harness's rules. Called after grading. */
  audit?(trial: AuditedTrial): AuditFinding[] | Promise<AuditFinding[]>
}

export interface PreparedHarness extends Harness {
  /** What decides its briefing, and its audit. No paths. */
  identity: { prepare: unknown; audit: unknown }
}
