import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { CheckoutContext } from './remote.ts'
import type { Task } from './task.ts'

/** A layout of task folders that another project defines. */
interface TaskFormat {
  /** The file by which a folder of this format is known. */
  mark: string
  /** `name` is the folder's path from the project root. */
  load(folder: string, name: string, context: CheckoutContext): Promise<Task>
}

/** Every format but our own, which is that of any other folder. */
export const TASK_FORMATS: TaskFormat[] = [
  {
    mark: '.meta/config.json',
    load: async (folder, name) =>
      (await import('./exercism/exercise.ts')).loadExercism(folder, name),
  },
  {
    mark: 'task.toml',
    load: async (...given) => (await import('./harbor/task.ts')).loadHarbor(...given),
  },
  ...['EVAL.ts', 'EVAL.tsx'].map((mark) => ({
    mark,
    load: async (folder: string, name: string) =>
      (await import('./agent-eval.ts')).loadAgentEval(folder, name, mark),
  })),
]

export const formatOf = (folder: string) =>
  TASK_FORMATS.find(({ mark }) => existsSync(join(folder, mark)))
