import { describeRunner } from '../support/javascript-runners.ts'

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
