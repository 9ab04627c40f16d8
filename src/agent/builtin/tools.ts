import { z } from 'zod'
import type { ToolCall, ToolResult, ToolSpec } from '../../model/model.ts'
import type { Exit } from '../../sandbox/sandbox.ts'
import { quote } from '../../shell.ts'
import type { AgentContext } from '../agent.ts'

const OUTPUT_BYTES = 30_000
const READ_BYTES = 100_000
const EDIT_BYTES = 4 * 2 ** 20

type Exec = AgentContext['sandbox']['exec']
type Outcome = Pick<ToolResult, 'output' | 'failed'>

interface Tool {
  spec: ToolSpec
  run(input: unknown, exec: Exec): Promise<Outcome>
}

function tool<Shape extends z.ZodRawShape>(
  name: string,
  description: string,
  shape: Shape,
  run: (input: z.output<z.ZodObject<Shape>>, exec: Exec) => Promise<Outcome>,
): Tool {
  const schema = z.object(shape)
  const { properties, required } = z.toJSONSchema(schema)
  return {
    spec: { name, description, parameters: { type: 'object', properties, required } },
    async run(input, exec) {
      const parsed = schema.safeParse(input)
      if (parsed.success) return run(parsed.data, exec)
      return failure(`Invalid arguments for ${name}:\n${z.prettifyError(parsed.error)}`)
    },
  }
}

const success = (output: string): Outcome => ({ output, failed: false })
const failure = (output: string): Outcome => ({ output, failed: true })
const fileFailure = (exit: Exit) => failure(exit.aborted ? 'Timed out.' : exit.stderr.trim())
const path = z.string().describe('The file, relative to the workspace.')

async function write(exec: Exec, file: string, content: string, done: string): Promise<Outcome> {
  const run = `mkdir -p -- "$(dirname -- ${quote(file)})" && cat > ${quote(file)}`
  const exit = await exec({ run, stdin: content })
  return exit.code === 0 ? success(done) : fileFailure(exit)
}

const TOOLS = [
  tool(
    'shell',
    'Runs a shell command and returns its exit code and output. Each call starts a new shell in the workspace, so cd and variables do not carry over, but background processes keep running. There is no terminal. A command that runs too long is ended, and long output is cut in the middle.',
    { command: z.string().describe('The command line.') },
    async ({ command }, exec) => {
      const { code, stdout, stderr, aborted } = await exec({ run: command, maxBytes: OUTPUT_BYTES })
      const parts = [
        aborted ? 'The command ran too long and was ended.' : `exit code: ${code}`,
        stdout && `stdout:\n${stdout}`,
        stderr && `stderr:\n${stderr}`,
      ]
      return { output: parts.filter(Boolean).join('\n'), failed: code !== 0 }
    },
  ),
  tool(
    'read',
    'Returns the text of a file. A file over 100 kB is cut in the middle; use the shell to see a part of it.',
    { path },
    async ({ path }, exec) => {
      const exit = await exec({ run: `cat < ${quote(path)}`, maxBytes: READ_BYTES })
      return exit.code === 0 ? success(exit.stdout || '(The file is empty.)') : fileFailure(exit)
    },
  ),
  tool(
    'write',
    'Creates a file, with its folders, or replaces all of its text.',
    { path, content: z.string().describe('The whole text of the file.') },
    ({ path, content }, exec) => write(exec, path, content, `Wrote ${path}.`),
  ),
  tool(
    'edit',
    'Replaces one passage of a file. The passage must occur exactly once, so include enough of its surroundings.',
    {
      path,
      old_text: z.string().min(1).describe('The passage, exactly as it stands in the file.'),
      new_text: z.string().describe('What to put in its place.'),
    },
    async ({ path, old_text, new_text }, exec) => {
      const exit = await exec({ run: `cat < ${quote(path)}`, maxBytes: EDIT_BYTES })
      if (exit.code !== 0) return fileFailure(exit)
      // Writing back what was cut or misread would damage the rest of the file.
      if (exit.truncated || exit.stdout.includes('\uFFFD')) {
        return failure(`${path} is too large or is not UTF-8 text. Edit it through the shell.`)
      }
      const parts = exit.stdout.split(old_text)
      if (parts.length === 2) return write(exec, path, parts.join(new_text), `Edited ${path}.`)
      return failure(`old_text occurs ${parts.length - 1} times in ${path}. It must occur once.`)
    },
  ),
]

export const TOOL_SPECS = TOOLS.map(({ spec }) => spec)

/** A bad call is the model's to repair, so it gets an answer instead of ending the trial. */
export async function runTool({ id, name, input }: ToolCall, exec: Exec): Promise<ToolResult> {
  const known = TOOL_SPECS.map((spec) => spec.name).join(', ')
  const outcome =
    (await TOOLS.find(({ spec }) => spec.name === name)?.run(input, exec)) ??
    failure(`There is no tool "${name}". The tools are ${known}.`)
  return { id, name, ...outcome }
}
