import { relative } from 'node:path'
import { loadNative } from './native.ts'
import { formatOf } from './registry.ts'
import type { CheckoutContext } from './remote.ts'
import type { Task } from './task.ts'

export async function loadTask(folder: string, context: CheckoutContext): Promise<Task> {
  const name = relative(context.root, folder) || '.'
  return formatOf(folder)?.load(folder, name, context) ?? loadNative(folder, name, context)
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
