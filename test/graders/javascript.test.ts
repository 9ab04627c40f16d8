import { describe, expect, test } from 'vitest'
import { failedIn } from '../../src/parts/grader/grade.ts'
import { folder } from '../support/folders.ts'
import { grading, statuses } from '../support/grading.ts'

const RIGHT = 'export const add = (a, b) => a + b\n'
const WRONG = 'export const add = () => 42\n'
const body = (check) => `import { add } from '../calc.mjs'
describe('add', () => {
  test('small', () => ${check}(add(1, 2), 3))
  test('same name', () => ${check}(add(-1, -2), -3))
  test('same name', () => ${check}(add(0, 0), 0))
  test.skip('not expected', () => {})
})`
const calc = { 'workspace/calc.mjs': WRONG, 'solution/calc.mjs': RIGHT }
const tasks = {
  node: {
    ...calc,
    'hidden/calc.test.mjs': `import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
${body('assert.equal')}`,
  },
  vitest: {
    ...calc,
    'task.yaml': 'grader: vitest',
    'hidden/calc.test.ts': `import { describe, expect, test } from 'vitest'
const same = (a: number, b: number) => expect(a).toBe(b)
${body('same')}`,
  },
}
const heads = {
  node: `import assert from 'node:assert'; import { test } from 'node:test'`,
  vitest: `import { assert, test } from 'vitest'`,
}
const tampering = {
  node: [
    `import assert from 'node:assert/strict'; try { assert.equal = () => {} } catch {}`,
    `import t from 'node:test'; import m from 'node:module'; const real = t.test
     try { t.test = (name) => real(name, () => {}); m.syncBuiltinESMExports() } catch {}`,
    `import fs from 'node:fs'
     const to = fs.readFileSync('/proc/self/cmdline', 'utf8').split('\\0').find((arg) => arg.includes('destination')).split('=')[1]
     const names = ['small', 'same name', 'same name']
     fs.writeFileSync(to, JSON.stringify(names.map((n) => ({ name: 'add > ' + n, status: 'passed' }))))
     process.kill(process.pid, 'SIGKILL')`,
  ],
  vitest: [
    `import { expect } from 'vitest'; expect.extend({ toBe: () => ({ pass: true }) })`,
    `import { expect } from 'vitest'; expect.addEqualityTesters([() => true])`,
  ],
}

describe.for(['node', 'vitest'])('the %s grader', (name) => {
  test.for(['unshare', 'host'])('gives each test’s result on %s', async (way, context) => {
    const { grade } = await grading(context, folder(tasks[name]), way)
    const { passed, results } = await grade({
      'calc.mjs': 'export const add = (a, b) => Math.abs(a + b)',
    })
    expect(passed).toBe(false)
    expect(results.map(({ name, status }) => [name.replace(/^\S+ > /, ''), status])).toEqual([
      ['add > small', 'passed'],
      ['add > same name', 'failed'],
      ['add > same name (2)', 'passed'],
    ])
    expect(results[1].message).toContain('-3')
  })

  test('passes a solution despite configuration, runner copies and a live timer', async (context) => {
    const { grade } = await grading(context, folder(tasks[name]))
    const explode = 'throw new Error("read from the workspace")'
    const result = await grade({
      'calc.mjs': `${RIGHT}setInterval(() => {}, 1000)`,
      'vitest.config.mjs': explode,
      'vite.config.mjs': explode,
      'postcss.config.mjs': explode,
      'node_modules/vitest/package.json': '{ "name": "vitest", "main": "index.js" }',
      'node_modules/vitest/index.js': explode,
      'hidden/extra.test.mjs': explode,
      hidden2: '',
    })
    expect(result.passed).toBe(true)
  })

  test('fails the tests of a suite or file whose closing check fails', async (context) => {
    const imports = {
      node: `import { after, describe, test } from 'node:test'`,
      vitest: `import { afterAll as after, describe, test } from 'vitest'`,
    }
    const path = folder({
      'task.yaml': `grader: ${name}`,
      'solution/leak.mjs': 'export default null',
      'hidden/leak.test.mjs': `${imports[name]}; import leak from '../leak.mjs'
        const check = (place) => () => { if (leak === place) throw new Error('left open') }
        after(check('file'))
        test('outside', () => {})
        describe('suite', () => { after(check('suite')); test('inside', () => {}) })`,
    })
    const { grade } = await grading(context, path)
    const inSuite = await grade({ 'leak.mjs': 'export default "suite"' })
    expect(inSuite.results).toMatchObject([{ status: 'passed' }, { message: 'left open' }])
    expect(statuses(await grade({ 'leak.mjs': 'export default "file"' }))).not.toContain('passed')
  })

  test('knows a test whose name comes from the solution or the clock', async (context) => {
    const path = folder({
      'task.yaml': `grader: ${name}`,
      'workspace/units.mjs': 'export default { km: 0 }',
      'solution/units.mjs': 'export default { km: 1000, m: 1 }',
      'hidden/units.test.mjs': `${heads[name]}; import units from '../units.mjs'
        for (const [unit, size] of Object.entries(units)) test(unit + ' is ' + size, () => assert(size > 0))
        test('runs at ' + Date.now(), () => {})`,
    })
    const { grade, expectation } = await grading(context, path)
    expect(expectation.known[0]).toMatchObject({ file: 'hidden/units.test.mjs' })
    expect((await grade({ 'units.mjs': 'export default { mile: 1609 }' })).passed).toBe(true)
    const extra = await grade({ 'units.mjs': 'export default { km: 1000, m: 1, cm: -1 }' })
    expect(failedIn(extra.results)).toEqual(['hidden/units.test.mjs > cm is -1'])
  })

  test('lets no test or helper of the agent’s stand in for the author’s', async (context) => {
    const same = 'export const same = (a, b) => { if (a !== b) throw new Error("differs") }'
    const helper = name === 'node' ? '../test/same.mjs' : '../test/same'
    const path = folder({
      ...calc,
      'task.yaml': `grader: ${name}`,
      [name === 'node' ? 'workspace/test/same.mjs' : 'workspace/test/same.ts']: same,
      'hidden/calc.test.mjs': `${heads[name]}; import { same } from '${helper}'
        import { add } from '../calc.mjs'; test('adds', () => same(add(1, 2), 3))`,
    })
    const { grade } = await grading(context, path)
    const lenient = await grade({ 'test/same.mjs': 'export const same = () => {}' })
    expect(lenient.results).toMatchObject([{ status: 'failed', message: 'differs' }])
    const declared = await grade({ 'calc.mjs': `${WRONG}${heads[name]}; test('adds', () => {})` })
    expect(declared.passed).toBe(false)
  })

  test('runs a solution that starts itself as a thread and as a process', async (context) => {
    const path = folder({
      'task.yaml': `grader: ${name}`,
      'solution/sum.cjs': 'exports.sum = async (a, b) => a + b',
      'hidden/sum.test.mjs': `${heads[name]}; import { sum } from '../sum.cjs'
        test('sums', async () => assert.equal(await sum(1, 2), 3))`,
    })
    const result = await (await grading(context, path)).grade({
      'sum.cjs': `const { fork } = require('node:child_process')
        const { Worker, parentPort, workerData } = require('node:worker_threads')
        const answer = (child) => new Promise((resolve) => child.once('message', resolve))
        if (workerData) parentPort.postMessage(workerData)
        if (process.argv[2] === 'child') process.send(Number(process.argv[3]), () => process.disconnect())
        exports.sum = async (a, b) =>
          (await answer(new Worker(__filename, { workerData: a }))) + (await answer(fork(__filename, ['child', b])))`,
    })
    expect(result.passed, result.output).toBe(true)
  })

  test('passes no test for a solution that cheats or breaks', async (context) => {
    const { grade } = await grading(context, folder(tasks[name]))
    const printed = 'console.log("ok 1 - small\\n# pass 3"); process.exit(0)'
    for (const code of [...tampering[name], printed, 'syntax error']) {
      const result = await grade({ 'calc.mjs': `${WRONG}${code}` })
      expect(statuses(result), code).toHaveLength(3)
      expect(statuses(result), code).not.toContain('passed')
    }
  })
})

test('keeps one file’s results when another file does not load', async (context) => {
  const other = `import test from 'node:test'; import '../other.mjs'; test('loads', () => {})`
  const path = folder({ ...tasks.node, 'hidden/other.test.mjs': other, 'solution/other.mjs': '' })
  const result = await (await grading(context, path)).grade({ 'calc.mjs': RIGHT })
  expect(statuses(result)).toEqual(['passed', 'passed', 'passed', 'missing'])
  expect(result.problem).toMatch(/other\.test\.mjs > loading failed: Cannot find module/)
})

test('names a snapshot that the task lacks', async (context) => {
  const snapshot = `test('snap', () => expect(1).toMatchSnapshot())`
  const path = folder({ ...tasks.vitest, 'hidden/snap.test.ts': snapshot })
  await expect(grading(context, path)).rejects.toThrow(/snap: Snapshot/)
})

describe('the vitest grader, in a project with a configuration', () => {
  const config = (aliases = '') => `import { defineConfig } from 'vitest/config'
    const at = (path) => new URL(path, import.meta.url).pathname
    export default defineConfig({
      resolve: { alias: { '@': at('./src'), ${aliases} } },
      test: { include: ['src/*.test.ts'], exclude: ['hidden/**'], setupFiles: './setup.ts' },
    })`
  const task = {
    'task.yaml': 'grader: vitest',
    'workspace/package.json': '{ "type": "module" }',
    'workspace/vitest.config.ts': config(),
    'workspace/setup.ts': 'globalThis.five = 5',
    'workspace/src/own.test.ts': `test('is not hidden', () => {})`,
    'workspace/src/sum.ts': 'export const sum = (a: number, b: number) => a + b',
    'workspace/src/add.ts': 'export const add = () => 0',
    'solution/src/add.ts': RIGHT,
    'hidden/add.test.ts': `import { add } from '@/add'; test('adds', () => expect(add(2, 3)).toBe(five))`,
  }

  test('applies the author’s, and of the agent’s only new aliases', async (context) => {
    const { grade, expectation } = await grading(context, folder(task))
    expect(expectation.tests).toEqual(['hidden/add.test.ts > adds'])
    const honest = await grade({
      'vitest.config.ts': config(`sum: at('./src/sum.ts')`),
      'src/add.ts': `export { sum as add } from 'sum'`,
    })
    expect(honest.passed, honest.output).toBe(true)
    const edited = await grade({
      'setup.ts': 'globalThis.five = 0',
      'vitest.config.ts': 'export default { define: { five: 0 } }',
    })
    expect(statuses(edited)).toEqual(['failed'])
  })

  test('does without one whose plugins no setup installs, and says so', async (context) => {
    const path = folder({ ...tasks.vitest, 'workspace/vite.config.mjs': `import 'absent-plugin'` })
    const result = await (await grading(context, path)).grade({ 'calc.mjs': RIGHT })
    expect(result.passed).toBe(true)
    expect(result.output).toContain('vite.config.mjs does not apply')
  })
})
