import { parse } from 'csv-parse/sync'
import Sqlite from 'libsql'
import { expect, test } from 'vitest'
import { csvLine } from '../../reporters/export/csv.ts'
import { runArms } from '../support/engine.ts'
import { exportOf } from '../support/exports.ts'
import { folder } from '../support/folders.ts'
import { answerTask, SOLVE } from '../support/project.ts'
import { faults } from '../support/schema.ts'

const NAMES = [
  '=1+1',
  'a,"b"',
  `注文 '); DROP TABLE trials_arm; --`,
  '</script> | [x](http://a) @all',
]
const SCRIPT = `cases:
  - turns: [{ say: Looking., calls: [{ tool: shell, command: '${SOLVE}' }] }, say: "@SUM(1) 完了"]`

/** Gives a function from a format to that export, of arms whose names are code in some format. */
async function awkwardRun() {
  const root = folder({ ...answerTask(), 'script.yaml': SCRIPT })
  const agent = { kind: 'builtin', model: { kind: 'scripted', path: 'script.yaml' } }
  await runArms(
    root,
    Object.fromEntries(NAMES.map((name) => [name, { agent, prompt: `${name}\0` }])),
  )
  return (format) => exportOf(undefined, { format, cwd: root })
}

const linesOf = (text) =>
  text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line))

test('writes JSON and JSON Lines that fit the published schema', async () => {
  const exported = await awkwardRun()
  const run = JSON.parse(await exported('json'))
  const lines = linesOf(await exported('jsonl'))
  expect(faults('ExportedRun', run)).toEqual([])
  expect(lines.map(({ arm }) => arm)).toEqual(NAMES)
  expect(lines.flatMap((line) => faults('ExportedLine', line))).toEqual([])
  expect(faults('ExportedLine', { ...lines[0], termination: 'gave up' })).not.toEqual([])
})

test('writes CSV that Excel reads as UTF-8, and in which no cell is a formula', async () => {
  const exported = await awkwardRun()
  const shown = [`'=1+1`, ...NAMES.slice(1)]
  const read = async (format, options) => {
    const text = await exported(format)
    expect(text).toMatch(/^\uFEFF.*\r\n/)
    return parse(text, { bom: true, ...options })
  }
  expect(await read('csv', { columns: true })).toMatchObject(
    shown.map((arm) => ({ arm, reply: `'@SUM(1) 完了`, succeeded: 'true', costUsd: '' })),
  )
  expect(await read('csv-arms', { columns: true })).toMatchObject(
    shown.map((arm) => ({ arm, scripted: 'true' })),
  )
  expect((await read('csv-side-by-side'))[0]).toEqual(['arm', ...shown])
})

test('leaves a negative number a number in CSV', () => {
  const cells = parse(csvLine([-0.2, '-0.2 + A1']))
  expect(cells).toEqual([['-0.2', `'-0.2 + A1`]])
})

test('writes Markdown in which no name makes a link, a mention, a tag or a column', async () => {
  const markdown = await (await awkwardRun())('markdown')
  expect(markdown).toContain('| &lt;/script&gt; \\| \\[x\\](http:&#8203;//a) @&#8203;all | 1/1 |')
  expect(markdown).not.toMatch(/<\/script|@all|http:\/\//)
  expect(markdown).toContain('Scripted model')
})

test('writes a Tsurugi script that leaves the same rows when it is run twice', async () => {
  const script = await (await awkwardRun())('tsurugi')
  // SQLite stands in: it takes the same statements and the same escapes.
  const db = new Sqlite(':memory:')
  db.exec(script)
  db.exec(script)
  const rows = db
    .prepare(
      'select arm, prompt, succeeded from trials_trial join trials_arm using (run_id, arm_key)',
    )
    .all()
  db.close()
  expect(rows).toHaveLength(NAMES.length)
  expect(rows).toEqual(
    expect.arrayContaining(NAMES.map((arm) => ({ arm, prompt: `${arm}\uFFFD`, succeeded: 1 }))),
  )
  expect(script).not.toMatch(/BOOLEAN|UNIQUE|ON CONFLICT|ALTER/)
})

test('writes ATIF trajectories, with each result in the step of its call', async () => {
  const [{ steps, ...trajectory }] = linesOf(await (await awkwardRun())('atif'))
  expect(trajectory).toMatchObject({
    schema_version: 'ATIF-v1.8',
    agent: { name: 'builtin', model_name: 'scripted' },
    final_metrics: { total_steps: 3 },
  })
  const [call] = steps[1].tool_calls
  expect(call).toMatchObject({ function_name: 'shell', arguments: { command: SOLVE } })
  expect(steps).toMatchObject([
    { step_id: 1, source: 'user', message: '=1+1\0' },
    {
      step_id: 2,
      source: 'agent',
      message: 'Looking.',
      observation: { results: [{ source_call_id: call.tool_call_id }] },
    },
    { step_id: 3, source: 'agent', message: '@SUM(1) 完了' },
  ])
})
