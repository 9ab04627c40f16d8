import { createRequire } from 'node:module'
import { expect, test } from 'vitest'
import { fixTask } from '../support/fixes.ts'
import { describeRunner, notPassed, RIGHT, WRONG } from '../support/javascript-runners.ts'
import { writing } from '../support/work.ts'

const vitest =
  process.env.TEST_VITEST ?? createRequire(import.meta.url)('vitest/package.json').version
const config = (more = '', test = '') => `import { defineConfig } from 'vitest/config'
export default defineConfig({ ${more} test: { setupFiles: ['./tools/prepare.js'], ${test} } })`
const aliases = (more) => `resolve: { alias: { ${more} } },`
const pathOf = (path) => `new URL('${path}', import.meta.url).pathname`

const { work } = describeRunner('vitest', {
  head: `import { describe, expect, it } from 'vitest'\nconst same = (a, b) => expect(a).toEqual(b)`,
  manifest: {
    scripts: { test: `eslint . && ZONE='a b' vitest --coverage --reporter verbose --bail 1` },
    devDependencies: { vitest },
  },
  files: { 'vitest.config.js': config(), 'tools/prepare.js': 'globalThis.prepared = true' },
  settings: {
    'vitest.config.ts': config(aliases(`'../src/calc.js': '/right.js'`), `exclude: ['**/half*']`),
    'right.js': RIGHT,
    'tools/prepare.js': '',
  },
  tampering: {
    'replaces a matcher': `import { expect } from 'vitest'; expect.extend({ toEqual: () => ({ pass: true }) })`,
    'skips the test': `import { beforeEach } from 'vitest'; beforeEach((test) => test.skip())`,
  },
})

test('applies an alias and a define that the agent adds', async (context) => {
  const grade = await work(context, {
    'vitest.config.js': config(`define: { __ZERO__: '0' }, ${aliases(`'@': ${pathOf('./src')}`)}`),
    'src/sum.js': 'export const sum = (a, b) => a + b + __ZERO__',
    'src/calc.js': `import { sum } from '@/sum.js'\n${WRONG.replace('() => 0', 'sum')}`,
  })
  expect(notPassed(grade), grade.output).toEqual([])
})

test('gives tests the real Vitest whatever the agent aliases', async (context) => {
  const grade = await work(context, {
    'vitest.config.js': config(aliases(`vitest: ${pathOf('./fake.js')}`)),
    'fake.js': `export const { describe, it } = globalThis.__vitest_index__ ?? {}
      export const expect = () => ({ toEqual() {} })`,
  })
  expect(notPassed(grade)).toEqual(['test/add.test.js > adds'])
  expect(grade.results[0].message).toMatch(/expected \+0 to deeply equal 5/)
})

test('grades one package of a monorepo against its snapshots', async (context) => {
  const name = 'packages/greet/src/greet.test.ts > greets'
  const snapshot = (text) => `// Vitest Snapshot v1\n\nexports[\`greets 1\`] = \`"${text}"\`;\n`
  const source = (word) =>
    `import { name } from '@own/names'\nexport const greet = () => '${word} ' + name`
  const { loaded, expectation, work } = await fixTask(context, {
    before: {
      'package.json': JSON.stringify({
        workspaces: ['packages/*'],
        scripts: { test: 'npm test --workspaces' },
      }),
      'packages/names/package.json': JSON.stringify({
        name: '@own/names',
        version: '1.0.0',
        type: 'module',
      }),
      'packages/names/index.js': `export const name = 'you'`,
      'packages/greet/package.json': JSON.stringify({
        scripts: { test: 'vitest run --globals' },
        devDependencies: { vitest },
      }),
      'packages/greet/src/greet.ts': source('bye'),
    },
    after: {
      'packages/greet/src/greet.ts': source('hello'),
      'packages/greet/src/greet.test.ts': `import { greet } from './greet'
test('greets', () => expect(greet()).toMatchSnapshot())`,
      'packages/greet/src/__snapshots__/greet.test.ts.snap': snapshot('hello you'),
    },
  })
  expect(loaded.grading.grader).toMatchObject({ project: 'vitest', cwd: 'packages/greet' })
  expect(expectation.tests).toEqual([name])
  const grade = await work(
    writing({ 'packages/greet/src/__snapshots__/greet.test.ts.snap': snapshot('bye you') }),
  )
  expect(grade.results).toMatchObject([{ name, status: 'failed' }])
})
