import { readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { repository } from '../support/folders.ts'

const manifest = JSON.parse(readFileSync(join(repository, 'package.json'), 'utf8'))

// A devDependency is in the bundle, but its types are not.
test('the published types import only packages that a user has', () => {
  const files = new Set(Object.values(manifest.exports).flatMap(({ types }) => types ?? []))
  const packages = new Set()
  for (const file of files) {
    const source = readFileSync(join(repository, file), 'utf8')
    for (const [, path] of source.matchAll(/(?:from |import\(|^import )['"]([^'"]+)['"]/gm)) {
      if (path.startsWith('.')) files.add(join(dirname(file), path).replace(/\.[jt]s$/, '.d.ts'))
      else if (!path.startsWith('node:')) packages.add(/^(@[^/]+\/)?[^/]+/.exec(path)[0])
    }
  }
  expect(packages).toContain('zod')
  expect([...packages].filter((name) => !manifest.dependencies[name])).toEqual(['vitest'])
})
