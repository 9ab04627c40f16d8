import { posix } from 'node:path'
import { isAtOrBelow, parentsOf } from '../../../base/files/tree.ts'
import { quote } from '../../../base/shell.ts'

/** A path from the root, for a `name` in a folder that may be the root. */
export const inFolder = (folder: string, name: string) => posix.join(folder, name)

/** The folder of a file, which is empty for the root. */
export const folderOf = (path: string) => posix.dirname(path).replace(/^\.$/, '')

export const isInside = (path: string, folder: string) => !folder || isAtOrBelow(path, folder)

/** The shell command that goes from the root to a folder. */
export const enter = (folder: string) => `cd ${quote(`./${folder}`)}`

/** A folder and those above it, innermost first. The last is the root, which is empty. */
export const upwardFrom = (folder: string) => [
  ...parentsOf(`${folder}/`).filter(Boolean).reverse(),
  '',
]

/** The folders that hold all of `paths`, innermost first. */
export function foldersHolding(paths: string[]): string[] {
  const shared = parentsOf(paths[0] ?? '').findLast((folder) =>
    paths.every((path) => path.startsWith(`${folder}/`)),
  )
  return upwardFrom(shared ?? '')
}
