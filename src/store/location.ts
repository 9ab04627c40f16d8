import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import { SetupError } from '../base/errors.ts'
import { isFolder } from '../base/files/paths.ts'
import { DEFAULT_FOLDER, makeStoreFolder } from '../base/files/state-folder.ts'

const FILE = 'trials.db'
// Tells the command line where the last run's store is, so it need not load Vitest.
const POINTER = join(DEFAULT_FOLDER, 'location')

export const isServer = (location: string) => /^postgres(ql)?:\/\//.test(location)

/** Gives a store's location without its password. */
export function shownLocation(location: string): string {
  return isServer(location)
    ? location.replace(/(\/\/[^:/@]*):.*@/, '$1@').replace(/([?&])password=[^&]*&?/, '$1')
    : location
}

/** The URL of a PostgreSQL store, or else the database file, which a setting names or has a folder for. */
export function locationOf(root: string, setting = DEFAULT_FOLDER): string {
  if (isServer(setting)) return setting
  const [scheme] = /^[a-z][a-z0-9+]+:\/\//i.exec(setting) ?? []
  if (scheme)
    throw new SetupError(`A store can't be at a ${scheme} URL. Give a path, or a postgres:// URL.`)
  const path = resolve(root, setting)
  const isFile = existsSync(path) ? !isFolder(path) : /\.(db|sqlite3?)$/.test(path)
  return isFile ? path : join(path, FILE)
}

/** Lets `findStore(folder)` find this file. */
export function rememberStore(folder: string, file: string): void {
  if (file === locationOf(folder)) {
    rmSync(join(folder, POINTER), { force: true })
    return
  }
  makeStoreFolder(join(folder, DEFAULT_FOLDER))
  writeFileSync(
    join(folder, POINTER),
    isServer(file) ? shownLocation(file) : relative(folder, file),
  )
}

/** The store of the project that a folder is in. */
export function findStore(folder: string): string | undefined {
  const pointer = join(folder, POINTER)
  const file = locationOf(folder, existsSync(pointer) ? readFileSync(pointer, 'utf8') : undefined)
  if (isServer(file) || existsSync(file)) return file
  return dirname(folder) === folder ? undefined : findStore(dirname(folder))
}
