import { expect, test } from 'vitest'
import { describeRunner, notPassed, WRONG } from '../support/javascript-runners.ts'

const { work } = describeRunner('mocha', {
  head: `import { expect } from 'chai'\nconst same = (a, b) => expect(a).to.eql(b)`,
  manifest: {
    scripts: { pretest: 'standard', test: `export ZONE='a b'; mocha -R dot --bail --check-leaks` },
    devDependencies: { mocha: process.env.TEST_MOCHA ?? '11', chai: '5' },
  },
  files: {
    '.mocharc.yml': '# Shared by all tests.\r\nrequire:\r\n  - tools/prepare.cjs\r\n',
    'tools/prepare.cjs': 'globalThis.prepared = true',
  },
  settings: { '.mocharc.cjs': 'module.exports = { grep: "half" }', 'tools/prepare.cjs': '' },
  tampering: {
    'replaces an assertion': `import { Assertion } from 'chai'; Assertion.addMethod('eql', () => {})`,
    'empties the tests': 'const real = it; globalThis.it = (name) => real(name, () => {})',
  },
})

test('has a dependency that the agent installed, but not its Mocha settings', async (context) => {
  const files = {
    'vendor/sum/package.json': '{ "name": "@own/sum", "version": "1.0.0" }',
    'vendor/sum/index.js': 'module.exports = (a, b) => a + b',
    'src/calc.js': `import sum from '@own/sum'\n${WRONG.replace('() => 0', 'sum')}`,
  }
  const grade = await work(context, files, 'npm install ./vendor/sum; npm pkg set mocha.grep=adds')
  expect(notPassed(grade), grade.said + grade.output).toEqual([])
})
