import { expect, test } from 'vitest'
import { diffTrees } from '../../src/base/files/diff.ts'
import { fileEntry, overlay, replaceFolder, treeOf } from '../../src/base/files/tree.ts'
import { hashModule } from '../../src/base/module/imports.ts'
import { folder, writeFiles } from '../support/folders.ts'

test('lays a folder over a file or link, and a file over a folder', () => {
  const base = new Map([
    ...treeOf({ 'a/x': '', b: '', kept: '' }),
    ['c', { type: 'link', target: '/' }],
  ])
  const laid = overlay(base, treeOf({ a: '', 'b/y': '', 'c/z': '' }))
  expect([...laid.keys()].sort()).toEqual(['a', 'b/y', 'c/z', 'kept'])
})

test('replaces all of a folder, and nothing beside it', () => {
  const base = treeOf({ 'hidden/mine': '', 'hidden.txt': '' })
  const replaced = replaceFolder(base, 'hidden', treeOf({ real: '' }))
  expect([...replaced.keys()]).toEqual(['hidden.txt', 'hidden/real'])
})

test('names in a diff what it can not show', () => {
  const before = treeOf({ gone: 'x\n', image: Buffer.from([0]), run: 'x', same: 'x' })
  const after = new Map([
    ...treeOf({ image: Buffer.from([0, 1]), same: 'x' }),
    ['run', fileEntry('x', true)],
  ])
  expect(diffTrees(before, after)).toBe(`--- a/gone
+++ /dev/null
@@ -1,1 +0,0 @@
-x
image was changed (not shown)
run is now executable
`)
})

test('hashes a module with what it imports or requires, wherever it lies', async () => {
  const files = {
    'agent.ts': `import type { T } from './types'; import './a.js'; import 'dep'; import 'node:fs'
      await import('./data.json'); export const x: number = 1`,
    'a.ts': `import './agent.ts'; export * from './b.cjs'`,
    'b.cjs': `require('./c.cjs')`,
    'c.cjs': '',
    'data.json': '1',
    'types.ts': '',
    'node_modules/dep/package.json': '{ "name": "dep", "version": "1.0.0" }',
    'node_modules/dep/index.js': '',
  }
  const root = folder(files)
  const hash = () => hashModule(`${root}/agent.ts`)
  const seen = [await hash()]
  writeFiles(root, { 'types.ts': '// not loaded' })
  expect([await hash(), await hashModule(`${folder(files)}/agent.ts`)]).toEqual([seen[0], seen[0]])
  for (const change of [
    { 'c.cjs': '1' },
    { 'data.json': '2' },
    { 'node_modules/dep/package.json': '{ "name": "dep", "version": "1.0.1" }' },
  ]) {
    writeFiles(root, change)
    seen.push(await hash())
  }
  expect(new Set(seen).size).toBe(4)
})
