import { describeRunner } from '../support/javascript-runners.ts'

describeRunner('mocha', {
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
