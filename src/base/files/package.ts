import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'

/** Where a file that this package ships is, by its path from the package's root. */
export function packagePath(path: string): string {
  return join(dirname(createRequire(import.meta.url).resolve('vitest-trials/package.json')), path)
}

export const packageFile = (path: string): Buffer => readFileSync(packagePath(path))
