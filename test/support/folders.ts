import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { onTestFinished } from 'vitest'
import { removeFolder } from '../../src/sandbox/scratch.ts'

export const repository = join(import.meta.dirname, '../..')

export function writeFiles(root, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    writeFileSync(join(root, path), content)
  }
}

/** A folder with these files, removed when the test ends. */
export function folder(files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'trials-test-')))
  onTestFinished(() => removeFolder(root))
  writeFiles(root, files)
  return root
}
