import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'

/** A file that this package ships, by its path from the package's root. */
export function packageFile(path: string): Buffer {
  const manifest = createRequire(import.meta.url).resolve('vitest-trials/package.json')
  return readFileSync(join(dirname(manifest), path))
}
