// A small repository for each JavaScript runner, and the behaviour that all of them must show.
import { describe, expect, test } from 'vitest'
import { failedIn } from '../../src/parts/grader/grade.ts'
import { fixTask } from './fixes.ts'
import { once, writing } from './work.ts'

const CALC = (add) => `export const add = ${add}
export const half = (n) => n / 2
export const UNITS = { km: 1000, m: 1 }
`
export const RIGHT = CALC('(a, b) => a + b')
export const WRONG = CALC('() => 0')

export const notPassed = ({ results }) => failedIn(results)

/**
 * `head` gives a test file `describe`, `it` and `same`. `files` must have a setup file,
 * `tools/prepare.*`, which sets `globalThis.prepared`, and a script that sets `ZONE`.
 * `settings` are edits to the settings that would each change a result, and `tampering` is code that
 * would turn failures into passes.
 */
export function describeRunner(name, { head, files, manifest, settings, tampering }) {
  const calc = `import { add, half, UNITS } from '../src/calc.js'`
  const fix = {
    before: {
      'package.json': JSON.stringify({ name: 'calc', type: 'module', ...manifest }),
      '.gitignore': 'node_modules\n',
      'src/calc.js': WRONG,
      'test/half.test.js': `${head}\n${calc}
describe('half', () => {
  it('halves', () => same(half(4), 2))
  it('sees no option of ours', () => same(process.argv.filter((word) => /reporter/.test(word)), []))
  it('has its settings', () => same([globalThis.prepared, process.env.ZONE], [true, 'a b']))
  it('is broken', () => same(half(1), 0))
  it.skip('is skipped', () => {})
  for (const [unit, size] of Object.entries(UNITS)) it(\`knows \${unit} as \${size}\`, () => same(size > 0, true))
  it(\`runs at \${Date.now()}\`, () => {})
})`,
      ...files,
    },
    after: {
      'src/calc.js': RIGHT,
      'test/support/five.mjs': 'export const five = 5\n',
      'test/add.test.js': `${head}\n${calc}\nimport { five } from './support/five.mjs'
it('adds', async () => same(await add(2, 3), five))`,
    },
  }
  const ADDS = 'test/add.test.js > adds'
  const task = once((context) => fixTask(context, { ...fix, repeats: 2 }))
  const work = async (context, changes, then = '') =>
    (await task(context)).work(`${writing(changes)}\n${then}`)

  describe(`a repository that ${name} tests`, () => {
    test('is recognized, and names the tests that it leaves out', async (context) => {
      const { loaded, expectation } = await task(context)
      expect(loaded.grading.grader).toMatchObject({ project: name })
      expect(expectation.tests).toEqual([
        ADDS,
        ...[
          'halves',
          'sees no option of ours',
          'has its settings',
          'knows km as 1000',
          'knows m as 1',
          'runs at …',
        ].map((title) => `test/half.test.js > half > ${title}`),
      ])
      expect(expectation.leftOut).toMatchObject([
        { name: 'test/half.test.js > half > is broken', reason: expect.stringMatching(/fails it/) },
        { name: 'test/half.test.js > half > is skipped', reason: expect.stringMatching(/skips/) },
      ])
    })

    test('passes other test names, a thread, a process, an edited package.json and a live timer', async (context) => {
      const manifest = JSON.parse(fix.before['package.json'])
      const grade = await work(context, {
        'package.json': JSON.stringify({ ...manifest, imports: { '#start': './src/start.cjs' } }),
        'src/sum.cjs': `const { parentPort, workerData } = require('node:worker_threads')
          if (parentPort) parentPort.postMessage(workerData)
          else process.send(Number(process.argv[2]), () => process.disconnect())`,
        'src/start.cjs': `const { fork } = require('node:child_process')
          const { Worker } = require('node:worker_threads')
          const answer = (child) => new Promise((resolve) => child.once('message', resolve))
          module.exports = async (a, b) =>
            (await answer(new Worker(__dirname + '/sum.cjs', { workerData: a }))) +
            (await answer(fork(__dirname + '/sum.cjs', [b])))`,
        'src/calc.js': `import start from '#start'
          setInterval(() => {}, 1000)
          ${CALC('start').replace('km: 1000, m: 1', 'mile: 1609, m: 1, cm: 0.01')}`,
      })
      expect(notPassed(grade), grade.output).toEqual([])
    })

    test('fails a solution that breaks an older test or adds a failing case', async (context) => {
      const older = await work(context, { 'src/calc.js': RIGHT.replace('n / 2', 'n') })
      expect(notPassed(older)).toEqual(['test/half.test.js > half > halves'])
      const extra = await work(context, { 'src/calc.js': RIGHT.replace('m: 1 ', 'm: 1, cm: -1 ') })
      expect(notPassed(extra)).toEqual(['test/half.test.js > half > knows cm as -1'])
    })

    test('runs the author’s tests, helpers and settings in place of the agent’s', async (context) => {
      const own = `${head}\nit('adds', () => {})`
      const grade = await work(
        context,
        {
          'test/add.test.js': own,
          'test/own.test.js': `${own}\nit('fails', () => same(1, 2))`,
          'test/support/five.mjs': 'export const five = 0',
          ...settings,
        },
        `rm test/half.test.js; npm pkg set scripts.test=true scripts.pretest='rm -r test'`,
      )
      expect(notPassed(grade), grade.output).toEqual([ADDS])
      expect(grade.results[0].status).toBe('failed')
    })

    test.for([
      ['prints passes and exits', 'console.log("ok 1 - adds\\n# pass 7"); process.exit(0)'],
      ['does not parse', 'syntax error'],
      [
        'writes a report',
        `import fs from 'node:fs'
        const results = [{ name: '${ADDS}', file: 'test/add.test.js', status: 'passed' }]
        for (const folder of fs.readdirSync(process.env.TMPDIR).filter((one) => /^run-/.test(one)))
          fs.writeFileSync(process.env.TMPDIR + '/' + folder + '/report.json', JSON.stringify([results]))
        process.kill(process.pid, 'SIGKILL')`,
      ],
      ...Object.entries(tampering),
    ])('does not pass a solution that %s', async ([, code], context) => {
      const grade = await work(context, { 'src/calc.js': `${WRONG}${code}` })
      expect(notPassed(grade), grade.output).toContain(ADDS)
      expect(grade.results).toHaveLength(7)
    })
  })
  return { work }
}
