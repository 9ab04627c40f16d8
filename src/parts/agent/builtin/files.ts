import { z } from 'zod'
import { quote } from '../../../base/shell.ts'
import type { Exit } from '../../sandbox/sandbox.ts'
import { tool } from './define.ts'
import type { Exec, ToolOutcome as Outcome } from './tool.ts'

const READ_BYTES = 100_000
const EDIT_BYTES = 4 * 2 ** 20

const success = (output: string): Outcome => ({ output, failed: false })
const failure = (output: string): Outcome => ({ output, failed: true })
const fileFailure = (exit: Exit) => failure(exit.aborted ? 'Timed out.' : exit.stderr.trim())
const path = z.string().describe('The file, relative to the workspace.')

async function write(exec: Exec, file: string, content: string, done: string): Promise<Outcome> {
  const run = `mkdir -p -- "$(dirname -- ${quote(file)})" && cat > ${quote(file)}`
  const exit = await exec({ run, stdin: content })
  return exit.code === 0 ? success(done) : fileFailure(exit)
}

export const FILE_TOOLS = [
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
