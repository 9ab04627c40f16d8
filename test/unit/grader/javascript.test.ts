import { describe, expect, test } from 'vitest'
import { folder } from '../../support/folders.ts'
import { grading, statuses } from '../../support/grading.ts'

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
const tampering = {
  node: [
    `import assert from 'node:assert/strict'; try { assert.equal = () => {} } catch {}`,
    `import t from 'node:test'; import m from 'node:module'; const real = t.test
     try { t.test = (name) => real(name, () => {}); m.syncBuiltinESMExports() } catch {}`,
    `import fs from 'node:fs'
     const to = process.execArgv.find((arg) => arg.includes('destination')).split('=')[1]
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
