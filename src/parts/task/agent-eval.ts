// Loads a folder of Vercel's agent-eval: a prompt, one Vitest file, and a starter.

import { join } from 'node:path'
import { SetupError } from '../../base/errors.ts'
import { Intake } from '../../base/files/intake.ts'
import type { Tree } from '../../base/files/tree.ts'
import { filterTree, treeOf } from '../../base/files/tree.ts'
import { readText } from '../../base/input/text.ts'
import { installOf } from '../grader/project/javascript/install.ts'
import { readPart } from './folder.ts'
import { movedToHidden } from './moved-script.ts'
import type { Task } from './task.ts'

const PROMPT = 'PROMPT.md'
/** These assert on agent-eval's own record of a run, which nothing here writes. */
const NEEDS_HARNESS = /__agent_eval__|@vercel\/agent-eval/

export function loadAgentEval(folder: string, name: string, testFile: string): Task {
  const source = readText(join(folder, testFile), `${name}/${testFile}`)
  const [needed] = NEEDS_HARNESS.exec(source) ?? []
  if (needed) {
    throw new SetupError(
      `${name}/${testFile} uses ${needed}, which only agent-eval provides. Leave this task out, with "!${name}" in the list of tasks.`,
    )
  }
  const all = readPart(folder, name, new Intake({ skip: ['node_modules'] })) as Tree
  const starter = filterTree(all, (path) => path !== PROMPT && path !== testFile)
  const install = installOf(starter, '')
  const hidden = treeOf({ [testFile.replace('.', '.test.')]: movedToHidden(source) })
  return {
    name,
    folder,
    spec: readText(join(folder, PROMPT), `${name}/${PROMPT}`),
    starter,
    grading: { grader: 'vitest', hidden, asOne: testFile },
    setup: install && { run: install.run, secrets: [], inferred: true },
    tools: install?.tools,
    network: false,
    requiredTerms: [],
    secretParts: [testFile],
    notes: [
      `${name} has no reference solution, so a fault in its tests or its setup would look like the agent's.`,
    ],
  }
}
