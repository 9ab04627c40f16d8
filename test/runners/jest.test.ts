import { describeRunner } from '../support/javascript-runners.ts'

describeRunner('jest', {
  head: 'const same = (a, b) => expect(a).toEqual(b)',
  manifest: {
    scripts: {
      test: 'npm run lint && npm run unit -- --coverage --bail',
      lint: 'exit 1',
      unit: `ZONE='a b' node --experimental-vm-modules node_modules/jest/bin/jest.js`,
    },
    jest: { transform: {}, setupFilesAfterEnv: ['<rootDir>/tools/prepare.cjs'] },
    devDependencies: { jest: process.env.TEST_JEST ?? '30' },
  },
  files: { 'tools/prepare.cjs': 'globalThis.prepared = true' },
  settings: {
    'jest.config.json': '{ "testPathIgnorePatterns": ["half"] }',
    'tools/prepare.cjs': '',
  },
  tampering: {
    'replaces a matcher': 'expect.extend({ toEqual: () => ({ pass: true }) })',
    'empties the tests': 'const real = it; globalThis.it = (name) => real(name, () => {})',
  },
})
