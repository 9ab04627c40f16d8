import { existsSync, realpathSync } from 'node:fs'
import { resolve } from 'node:path'
import { z } from 'zod'
import { SetupError } from '../../base/errors.ts'
import { isWithin } from '../../base/files/paths.ts'
import { strict } from '../../base/input/check.ts'
import { suggest } from '../../base/input/suggest.ts'
import { text } from '../../base/input/values.ts'
import { taskRequestSchema } from '../../engine/run-task.ts'
import { findTasks } from '../../parts/task/find.ts'
import { formatOf } from '../../parts/task/registry.ts'

const how = {
  reuse: z.enum(['always', 'resume', 'never']).optional(),
  budgetUsd: z.number().nonnegative().optional().describe('It can only lower the project’s own.'),
}

export const itemSchema = z.union(
  [
    strict({
      experiment: text.describe('An experiment file, as GET /experiments lists it.'),
      testNamePattern: text.max(200).optional(),
      ...how,
    }),
    strict({ ...taskRequestSchema.shape, ...how }),
  ],
  { error: 'Give { experiment: a file } or { task: a folder, and an agent or model }.' },
)

export const batchSchema = strict({ items: z.array(itemSchema).min(1).max(100) })

/** One run of a batch. */
export type RequestedItem = z.output<typeof itemSchema>

/** Throws unless all that an item names is the project's own. */
export async function requireOwn(
  item: RequestedItem,
  root: string,
  experiments: () => Promise<string[]>,
): Promise<void> {
  if ('experiment' in item) {
    const known = await experiments()
    if (known.includes(item.experiment)) return
    throw new SetupError(
      `"${item.experiment}" is no experiment file of this project. ${suggest(item.experiment, known)}`,
    )
  }
  const inside = (path: string, folder: string) =>
    isWithin(path, folder) &&
    (!existsSync(path) || isWithin(realpathSync(path), realpathSync(folder)))
  const foreign = new SetupError(`"${item.task}" is no task of this project.`)
  if (!inside(resolve(root, item.task), root) || /\.\.|[{(]/.test(item.task)) throw foreign
  for (const folder of findTasks(root, [item.task])) {
    const isTask =
      formatOf(folder) || ['spec.md', 'task.yaml'].some((file) => existsSync(resolve(folder, file)))
    if (!inside(folder, root) || !isTask || folder.slice(root.length).includes('/node_modules/'))
      throw foreign
    for (const { spec } of [item, ...(item.arms ?? [])]) {
      if (spec && !(spec.endsWith('.md') && inside(resolve(folder, spec), folder))) {
        throw new SetupError(
          `"${spec}" is no spec of ${item.task}. Name a Markdown file in its folder.`,
        )
      }
    }
  }
}
