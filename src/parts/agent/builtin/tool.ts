import type { MaskedFailure } from '../../../data/transcript.ts'
import type { ToolSpec } from '../../provider/model.ts'
import type { AgentContext } from '../agent.ts'

export type Exec = AgentContext['sandbox']['exec']

/** A tool for `builtin({ tools: { add } })`. It runs on the host, and acts through the sandbox. */
export interface Tool extends ToolSpec {
  /** `input` is as the model wrote it, and unchecked. A throw is told to the model as a failure. */
  run(input: unknown, context: { exec: Exec }): ToolOutput | Promise<ToolOutput>
}

type ToolOutput = string | { output: string; failed?: boolean }

/** What came of one shell line. */
export interface CommandReport {
  command: string
  status: 'ok' | 'failed' | 'timeout' | 'killed'
  /** The shell's. */
  code: number
  stdout: string
  stderr: string
  truncated: boolean
  /** The commands that failed although the shell exited 0. */
  masked: MaskedFailure[]
}

export interface Narration {
  summary: string
  nextSteps?: string[]
}

/** Puts a command's result into words. `usual` is what ours says of it. */
export type Narrator = (
  report: CommandReport,
  context: { exec: Exec; usual: Narration },
) => Narration | Promise<Narration>

export interface ToolOutcome {
  output: string
  failed: boolean
  masked?: MaskedFailure[]
  /** A remark for the transcript, which the model does not see. */
  note?: string
}

export interface ReadyTool {
  spec: ToolSpec
  run(input: unknown, exec: Exec): Promise<ToolOutcome>
}
