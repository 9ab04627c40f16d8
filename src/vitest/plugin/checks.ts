import { relative } from 'node:path'
import { z } from 'zod'
import { adviceOn, findingsOn } from '../../../reporters/terminal/task-check.ts'
import { explained } from '../../base/errors.ts'
import { check, strict } from '../../base/input/check.ts'
import { DEFAULT_REPEATS, runTaskCheck } from '../../engine/inspect/task-check.ts'
import { taskSchema } from '../../engine/prepare/arm-schema.ts'
import { Environments } from '../../engine/prepare/environments.ts'
import type { RunResources } from '../../engine/run-resources.ts'
import type { Settings } from '../../engine/settings.ts'
import { sandboxSchema } from '../../parts/sandbox/schema.ts'
import { findTasks } from '../../parts/task/find.ts'

const optionsSchema = strict({
  task: taskSchema,
  repeats: z.int().min(2).max(1000).default(DEFAULT_REPEATS),
  sandbox: sandboxSchema.optional(),
})

/** What a `checkTask()` of an experiment file comes to. */
export async function checkTasks(options: unknown, settings: Settings, resources: RunResources) {
  const { task, ...how } = check(optionsSchema, options, () => 'checkTask()')
  const folders = await explained('checkTask(): ', () => findTasks(settings.root, [task].flat()))
  const base = resources.context(settings)
  const environments = new Environments(base, settings, resources.backends(settings))
  const context = { ...base, ...how, environments, db: await resources.db(settings.location) }
  const [problems, advice]: [string[], string[]] = [[], []]
  for (const folder of folders) {
    const name = relative(settings.root, folder)
    const result = await resources.inTurn(() => runTaskCheck(folder, name, context))
    problems.push(...result.problems.map((problem) => `${name}: ${problem}`))
    advice.push(`${name}: ${[...findingsOn(result), ...adviceOn(result)].join('\n')}`)
  }
  return { problems, advice }
}
