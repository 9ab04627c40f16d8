import { overlay, type Tree } from '../../base/files/tree.ts'
import type { Task } from '../task/task.ts'

/** The workspace as the task's author solved it, without installed packages. Its settings apply. */
export function authorsFiles({ setupFiles, starter, solution }: Task): Tree {
  return overlay(setupFiles ?? new Map(), starter, solution)
}
