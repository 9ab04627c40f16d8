import { realpathSync } from 'node:fs'
import { SetupError } from '../../base/errors.ts'
import { readTree } from '../../base/files/disk.ts'
import type { Intake } from '../../base/files/intake.ts'
import { isFolder } from '../../base/files/paths.ts'
import { type Tree, TreeError } from '../../base/files/tree.ts'

/** A folder of a task. Undefined where there is none. `shown` is its name in messages. */
export function readPart(path: string, shown: string, intake?: Intake): Tree | undefined {
  if (!isFolder(path)) return undefined
  try {
    return readTree(realpathSync(path), { intake })
  } catch (error) {
    if (!(error instanceof TreeError)) throw error
    throw new SetupError(`${shown} can't be used: ${error.message}. Remove what isn't needed.`)
  }
}
