import { execFileSync } from 'node:child_process'
import { chmodSync, mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { writeTree } from '../../../src/base/files/disk.ts'
import { hashTree } from '../../../src/base/files/tree.ts'
import { packServers, placeServers } from '../../../src/parts/agent/extensions/servers.ts'
import { folder } from '../../support/folders.ts'

const installed = (path, code, dependencies) => ({
  [`${path}/package.json`]: JSON.stringify({ dependencies }),
  [`${path}/index.js`]: code,
})

/** Its package "a" needs another version of "b" than the project has. */
function projectWithServers(more) {
  const root = folder({
    'package.json': '{ "type": "module" }',
    'tools/own.js': "import a from 'a'\nimport { b } from './more.js'\nconsole.log(a, b)",
    'tools/more.js': "export { default as b } from 'b'",
    'hidden/answer.txt': '42',
    ...installed('node_modules/a', "module.exports = require('b')", { b: '1' }),
    ...installed('node_modules/a/node_modules/b', "module.exports = 'old'"),
    ...installed('node_modules/b', "module.exports = 'new'"),
    ...installed(
      'node_modules/@s/cli',
      "#!/usr/bin/env node\nconsole.log(require('a'), require('b'))",
      {
        a: '1',
      },
    ),
    ...more,
  })
  mkdirSync(join(root, 'node_modules/.bin'))
  chmodSync(join(root, 'node_modules/@s/cli/index.js'), 0o755)
  symlinkSync('../@s/cli/index.js', join(root, 'node_modules/.bin/cli'))
  return root
}

test.for([
  ['of the project', () => ({ command: 'node', args: ['tools/own.js'] }), 'old new\n'],
  ['from npm', () => ({ command: 'node_modules/.bin/cli' }), 'old old\n'],
  [
    'of another project',
    () => ({ command: 'node', args: [join(projectWithServers(), 'tools/own.js')] }),
    'old new\n',
  ],
])('copies a server %s so that it runs elsewhere, and nothing else', async ([, given, printed]) => {
  const { servers, files } = await packServers(projectWithServers(), { s: given() }, [])
  const support = folder()
  writeTree(support, files)
  const { command, args } = placeServers(servers, support).s
  expect(String(execFileSync(command, args, { cwd: folder() }))).toBe(printed)
  expect([...files.keys()].filter((path) => path.includes('answer'))).toEqual([])
})

test('knows a server by what it imports, and not by its place or the project’s other packages', async () => {
  const hashOf = async (more) => {
    const given = { s: { command: 'node', args: ['tools/own.js'] } }
    return hashTree((await packServers(projectWithServers(more), given, [])).files)
  }
  const first = await hashOf()
  const unrelated = {
    'package.json': '{ "type": "module", "version": "2" }',
    ...installed('node_modules/c', ''),
  }
  expect(await hashOf(unrelated)).toBe(first)
  expect(await hashOf({ 'node_modules/a/node_modules/b/index.js': '' })).not.toBe(first)
})
