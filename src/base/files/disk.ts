// Reads and writes small folders without a pause.
import { type ReadOptions, readFolder } from './read-folder.ts'
import { runAtOnce } from './steps.ts'
import type { Tree } from './tree.ts'
import { writeFolder } from './write-folder.ts'

export const readTree = (root: string, options?: ReadOptions) =>
  runAtOnce(readFolder(root, options))

export const writeTree = (root: string, tree: Tree) => runAtOnce(writeFolder(root, tree))
