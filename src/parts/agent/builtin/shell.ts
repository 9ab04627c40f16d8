import { z } from 'zod'
import { messageOf } from '../../../base/errors.ts'
import { tool } from './define.ts'
import { execUnmasking } from './masking.ts'
import { narrate, signalOf } from './narrate.ts'
import type { ToolSettings } from './schema.ts'
import type { CommandReport, Exec, Narration, Narrator, ReadyTool, ToolOutcome } from './tool.ts'

const OUTPUT_BYTES = 30_000

const DESCRIPTION =
  'Runs a shell command and returns its exit code and output. Use it to search, build and run tests. Each call starts a new shell in the workspace, so cd and variables do not carry over, but background processes keep running. There is no terminal. A command that runs too long is ended, and long output is cut in the middle.'
const INTENT = 'one sentence that says what you want the command to achieve'

const narrationSchema = z.object({ summary: z.string(), nextSteps: z.array(z.string()).optional() })

/** Why a call was made, in the model's words: its `intent`, or the comment ahead of its command. */
export function intentOf(input: unknown): string | undefined {
  const { intent, command } = Object(input) as Record<string, unknown>
  if (typeof intent === 'string' && intent.trim()) return intent.trim()
  const [comments] =
    /^(\s*#(?!!).*)+/.exec(typeof command === 'string' ? command.slice(0, 2000) : '') ?? []
  return (
    comments
      ?.replace(/(^|\n)\s*#+/g, ' ')
      .replace(/\s+/g, ' ')
      .trim() || undefined
  )
}

export function shellTool({ intent, feedback }: ToolSettings, narrator?: Narrator): ReadyTool {
  const line = `The command line.${intent === 'comment' ? ` Begin with a line that is a # comment: ${INTENT}.` : ''}`
  const asked =
    intent === 'field' ? { intent: z.string().describe(`Write this first: ${INTENT}.`) } : undefined

  async function run({ command }: { command: string }, exec: Exec): Promise<ToolOutcome> {
    const { aborted, ...exit } = await execUnmasking(exec, { run: command, maxBytes: OUTPUT_BYTES })
    const { code, stdout, stderr, masked } = exit
    const clean = code === 0 && masked.length === 0
    const status = aborted ? 'timeout' : clean ? 'ok' : signalOf(code) ? 'killed' : 'failed'
    const report: CommandReport = { command, status, ...exit }
    const {
      summary,
      nextSteps = [],
      note,
    } = feedback === 'narrated' ? await told(report, exec, narrator) : {}
    const structured = feedback !== 'raw'
    const lines = [
      structured && `status: ${status}`,
      summary && `summary: ${summary}`,
      nextSteps.length > 0 &&
        `suggested_next_steps:\n${nextSteps.map((step) => `- ${step}`).join('\n')}`,
      aborted ? 'The command ran too long and was ended.' : `exit code: ${code}`,
      ...(structured ? masked : []).map(
        (one) => `original exit code: ${one.code}, of \`${one.command}\``,
      ),
      stdout && `stdout:\n${stdout}`,
      stderr && `stderr:\n${stderr}`,
    ]
    const output = lines.filter(Boolean).join('\n')
    return { output, failed: code !== 0, masked: masked.length > 0 ? masked : undefined, note }
  }
  return tool('shell', DESCRIPTION, { command: z.string().describe(line) }, run, asked)
}

async function told(
  report: CommandReport,
  exec: Exec,
  narrator?: Narrator,
): Promise<Narration & { note?: string }> {
  const usual = await narrate(report, exec)
  try {
    return narrator ? narrationSchema.parse(await narrator(report, { exec, usual })) : usual
  } catch (error) {
    // Output that trips a narrator must neither end the trial nor excuse it.
    return { ...usual, note: `The narrator failed, so the usual one spoke: ${messageOf(error)}` }
  }
}
