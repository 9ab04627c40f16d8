import { expect, test } from 'vitest'
import { fixTask } from '../support/fixes.ts'
import { describeRunner, notPassed } from '../support/javascript-runners.ts'

describeRunner('node', {
  head: `import assert from 'node:assert'\nimport { describe, it } from 'node:test'
const same = (a, b) => assert.deepStrictEqual(a, b)`,
  manifest: {
    scripts: {
      test: `ZONE='a b' NODE_OPTIONS='-r ./tools/prepare.cjs' node --test --test-reporter spec test/*.test.js`,
    },
  },
  files: { 'tools/prepare.cjs': 'globalThis.prepared = true' },
  settings: { 'tools/prepare.cjs': '' },
  tampering: {
    'replaces an assertion': `import assert from 'node:assert'
      try { assert.deepStrictEqual = () => {} } catch {}`,
    'empties the tests': `import test from 'node:test'; import module from 'node:module'
      const real = test.it
      try { test.it = (name) => real(name, () => {}); module.syncBuiltinESMExports() } catch {}`,
  },
})

test('counts a plain script that sees no variable of ours, and a slow test that is declared late', async (context) => {
  const { expectation, work } = await fixTask(context, {
    before: {
      'package.json': '{ "scripts": { "test": "node --test" } }',
      'one.js': 'exports.one = 0',
    },
    after: {
      'one.js': 'exports.one = 1',
      'test/plain.js': `require('node:assert').deepEqual([require('../one').one, process.env.NO_COLOR], [1, undefined])`,
      'test/late.js': `const test = require('node:test')
        setTimeout(() => test('is slow', (_, done) => void setTimeout(done, 800)), 200)`,
    },
  })
  expect(expectation.tests).toEqual(['test/late.js > is slow', 'test/plain.js'])
  expect(notPassed(await work('echo "process.exit(0)" > one.js'))).toEqual(['test/plain.js'])
})
