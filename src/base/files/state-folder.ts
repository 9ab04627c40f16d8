import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

export const DEFAULT_FOLDER = '.trials'

/** Makes a folder that ignores itself in git. One that is already there is left as it is. */
export function makeStoreFolder(folder: string): void {
  if (mkdirSync(folder, { recursive: true })) writeFileSync(join(folder, '.gitignore'), '*\n')
}

/** For what can be made again: fetched repositories, and the results of setups. */
export function cacheFolder(root: string): string {
  makeStoreFolder(join(root, DEFAULT_FOLDER))
  return join(root, DEFAULT_FOLDER, 'cache')
}
