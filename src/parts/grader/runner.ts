import { randomUUID } from 'node:crypto'
import { z } from 'zod'
import { packageFile } from '../../base/files/package.ts'
import { type Tree, treeOf } from '../../base/files/tree.ts'
import { parseJson } from '../../base/lines.ts'
import { quote } from '../../base/shell.ts'
import type { Sandbox } from '../sandbox/sandbox.ts'
import type { ProcessResults } from './grader.ts'

export const OUTPUT_BYTES = 8192
const REPORT_BYTES = 64 * 2 ** 20

/** Files of the package's `runners/` folder, which run inside the grading sandbox. */
export function runnerFiles(...names: string[]): Tree {
  return treeOf(Object.fromEntries(names.map((name) => [name, packageFile(`runners/${name}`)])))
}

/** Reads a file from inside, where no link or FIFO of the solution's can reach the host. */
export async function readReport(sandbox: Sandbox, word: string): Promise<string | null> {
  const run = `[ -f ${word} ] && cat -- ${word}`
  const exit = await sandbox.exec({ run, maxBytes: REPORT_BYTES }, AbortSignal.timeout(30_000))
  return exit.code === 0 && !exit.truncated ? exit.stdout : null
}

const batchesSchema = z.array(
  z.array(
    z.object({
      name: z.string(),
      status: z.enum(['passed', 'failed', 'skipped']),
      message: z.string().optional(),
      file: z.string().optional(),
      group: z.string().optional(),
      inSolution: z.boolean().optional(),
    }),
  ),
)

/** Runs one of our runners, which takes a path to write its batches to, and then `args`. */
export async function runRunner(
  sandbox: Sandbox,
  [interpreter, script, ...args]: [string, string, ...string[]],
  signal: AbortSignal,
): Promise<{ batches: ProcessResults[]; output: string }> {
  const report = `"$TMPDIR"/${randomUUID()}`
  const words = [interpreter, quote(`${sandbox.support}/${script}`), report, ...args.map(quote)]
  const exit = await sandbox.exec(
    { run: `${words.join(' ')} 2>&1`, env: { NO_COLOR: '1' }, maxBytes: OUTPUT_BYTES },
    signal,
  )
  return { batches: exit.aborted ? [] : await readBatches(sandbox, report), output: exit.stdout }
}

/** Reads a list of batches in JSON from the file that the shell word names. None if it is unsound. */
export async function readBatches(sandbox: Sandbox, word: string): Promise<ProcessResults[]> {
  return batchesSchema.safeParse(parseJson((await readReport(sandbox, word)) ?? '')).data ?? []
}
