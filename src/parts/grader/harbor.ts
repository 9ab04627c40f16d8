import { replaceFolder, type Tree } from '../../base/files/tree.ts'
import { parseJson } from '../../base/lines.ts'
import { quote } from '../../base/shell.ts'
import type { TestResult } from '../../data/record.ts'
import type { Sandbox } from '../sandbox/sandbox.ts'
import type { Task } from '../task/task.ts'
import type { Grader } from './grader.ts'
import { OUTPUT_BYTES, readReport } from './runner.ts'

const LOGS = '/logs/verifier'

/** The one test that a Harbor task has. */
export const REWARD = 'reward'

export const harborScripts = (files: Tree) => replaceFolder(new Map(), 'script', files)

/** A shell line that makes the `scriptFiles` all that `folder` holds, and runs one of them. */
function scriptLine({ support }: Pick<Sandbox, 'support'>, folder: string, script: string): string {
  const path = `${folder}/${script}`
  return `exec 2>&1; ${emptied(folder)} && cp -R ${quote(support)}/script/. ${folder} && chmod +x ${path} && ${path}`
}

// A user other than root can empty these folders, but not remove them.
const emptied = (folder: string) =>
  `{ rm -rf ${folder} 2>/dev/null; mkdir -p ${folder} && [ -z "$(ls -A ${folder})" ]; }`

export const solveCommand = (sandbox: Pick<Sandbox, 'support'>, { container }: Task) => ({
  run: scriptLine(sandbox, '/solution', 'solve.sh'),
  env: container?.solutionEnv,
})

export function harborGrader({
  env,
  network,
}: {
  env: Record<string, string>
  network: boolean
}): Grader {
  return {
    addsCanary: false,
    check: async () => {},
    contents: ({ solution, hidden }) => ({ ...solution, support: harborScripts(hidden), network }),
    async run(sandbox, _, signal) {
      // A reward that the agent left behind must not be taken for this run's.
      const cleared = await sandbox.exec({ run: emptied(LOGS) }, signal)
      if (cleared.code !== 0) return { batches: [], output: cleared.stderr }
      const run = scriptLine(sandbox, '/tests', 'test.sh')
      const exit = await sandbox.exec({ run, env, maxBytes: OUTPUT_BYTES }, signal)
      const read = (name: string) => readReport(sandbox, `${LOGS}/${name}`)
      const text = exit.aborted ? null : ((await read('reward.json')) ?? (await read('reward.txt')))
      const result = resultOf(text?.trim() ?? '')
      return { batches: result ? [[result]] : [], output: exit.stdout }
    },
  }
}

/** It passes at a reward of 1. Of several, `reward` decides, or else all must reach 1. */
function resultOf(text: string): TestResult | undefined {
  const data: unknown = text.startsWith('{') ? parseJson(text) : text && Number(text)
  const table = Object(data) as Record<string, unknown>
  const rewards =
    typeof data === 'number' ? [data] : REWARD in table ? [table[REWARD]] : Object.values(table)
  if (rewards.length === 0 || !rewards.every(Number.isFinite)) return undefined
  if (rewards.every((reward) => Number(reward) >= 1)) return { name: REWARD, status: 'passed' }
  return { name: REWARD, status: 'failed', message: `The reward is ${text}.` }
}
