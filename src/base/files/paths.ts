import { accessSync, constants, existsSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { delimiter, isAbsolute, join, posix, resolve, sep } from 'node:path'

/** Whether `path` is `folder` or lies below it. Both are absolute and normalized. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep)
}

/** Whether a path with `/` names something below the folder that it starts from, plainly. */
export function staysInside(path: string): boolean {
  const plain = posix.normalize(path) === path && !path.includes('\0') && !path.endsWith('/')
  return plain && !posix.isAbsolute(path) && path !== '.' && !`${path}/`.startsWith('../')
}

/** A path as a user writes it: absolute, from `~`, or from `base`. */
export function resolveUserPath(base: string, path: string): string {
  return /^~(\/|$)/.test(path) ? resolve(homedir(), `.${path.slice(1)}`) : resolve(base, path)
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory()
  } catch {
    return false
  }
}

export const isFile = (path: string) => existsSync(path) && statSync(path).isFile()

/** The first executable of that name on a search path. */
export function findProgram(name: string, searchPath: string): string | undefined {
  return searchPath
    .split(delimiter)
    .filter(isAbsolute)
    .map((folder) => join(folder, name))
    .find((path) => isExecutable(path) && !isFolder(path))
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK)
    return true
  } catch {
    return false
  }
}
