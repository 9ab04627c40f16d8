// Chooses the grader that a task asks for.

import { SetupError } from '../../base/errors.ts'
import type { SandboxProvider } from '../sandbox/sandbox.ts'
import type { Grading, Task } from '../task/task.ts'
import { asOneTest } from './as-one.ts'
import type { HiddenTests } from './grade.ts'
import type { Grader } from './grader.ts'
import { harborGrader } from './harbor.ts'
import { nodeGrader } from './node.ts'
import { pytestGrader } from './pytest.ts'
import { vitestGrader } from './vitest.ts'

export async function hiddenTestsOf(
  task: Task,
  grading: Grading,
  sandboxes: SandboxProvider,
): Promise<HiddenTests> {
  const grader = await graderOf(task, grading, sandboxes)
  const { setupFiles, folder } = task
  return { grader, files: grading.hidden, setupFiles, sandboxes, hide: [folder] }
}

async function graderOf(task: Task, grading: Grading, sandboxes: SandboxProvider): Promise<Grader> {
  const { grader: setting, hidden, project } = grading
  // The report parsers load only where they are needed.
  if (project) return (await import('./project/grader.ts')).projectGrader(task, hidden, project)
  if (typeof setting === 'object') {
    if ('env' in setting) return harborGrader(setting, grading, sandboxes)
    if ('run' in setting) return (await import('./command.ts')).commandGrader(setting, task)
  }
  if (hidden.size === 0) {
    throw new SetupError('task.yaml names a grader, but hidden/ has no tests. Add them there.')
  }
  if (setting === 'pytest') return pytestGrader(task)
  if (setting === 'node') return nodeGrader(task, hidden)
  const grader = vitestGrader(task, hidden, sandboxes.packages)
  return grading.asOne ? asOneTest(grader, grading.asOne) : grader
}
