import { existsSync } from 'node:fs'
import { join, relative } from 'node:path'
import { loadNative } from './native.ts'
import type { CheckoutContext } from './remote.ts'
import type { Task } from './task.ts'

/** The file by which each format but our own is known. */
export const FORMAT_MARKS = { exercism: '.meta/config.json', harbor: 'task.toml' }

export function formatOf(folder: string) {
  const formats = ['exercism', 'harbor'] as const
  return formats.find((format) => existsSync(join(folder, FORMAT_MARKS[format])))
}

export async function loadTask(folder: string, context: CheckoutContext): Promise<Task> {
  const name = relative(context.root, folder) || '.'
  const format = formatOf(folder)
  if (format === 'exercism') return (await import('./exercism.ts')).loadExercism(folder, name)
  if (format === 'harbor') return (await import('./harbor.ts')).loadHarbor(folder, name)
  return loadNative(folder, name, context)
}

export const NO_TASK = '(no task)'

/** What an arm with only a prompt works on: an empty workspace, which nothing grades. */
export function noTask(root: string): Task {
  return {
    name: NO_TASK,
    folder: root,
    starter: new Map(),
    network: false,
    requiredTerms: [],
    secretParts: [],
  }
}
