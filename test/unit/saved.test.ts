import { readFileSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { readBaselines } from '../../src/analysis/baseline/file.ts'
import { readTree } from '../../src/base/files/disk.ts'
import { Intake } from '../../src/base/files/intake.ts'
import { runTrial } from '../support/engine.ts'
import { folder, repository, writeFiles } from '../support/folders.ts'
import { answerTask, SOLVE } from '../support/project.ts'

const windows = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`
const SAVED = {
  'with a BOM and CRLF': windows,
  'in UTF-16 LE': (text) => Buffer.from(windows(text), 'utf16le'),
  'in UTF-16 BE': (text) => Buffer.from(windows(text), 'utf16le').swap16(),
}
// 仕様
const SHIFT_JIS = Buffer.from('8e64976c', 'hex')

const task = '私の 課題/答え (1)'
const arm = { task, agent: { kind: 'command', run: SOLVE } }
const clean = { ...answerTask(task), [`${task}/spec.md`]: '# 仕様\n\n答えを書く。\n' }
clean[`${task}/task.yaml`] += '\n# 採点\n'

test.for(Object.keys(SAVED))('a spec, task.yaml and baseline %s are as clean ones', async (how) => {
  const root = join(folder(), '作業 フォルダ')
  const baseline = '__baselines__/a.exp.ts.json'
  const written = readFileSync(join(repository, 'fixtures/stored/6', baseline), 'utf8')
  const files = { ...clean, [baseline]: written }
  writeFiles(root, files)
  const [{ id }, read] = [await runTrial(root, arm), readBaselines(root, 'a.exp.ts')]
  for (const path of [`${task}/spec.md`, `${task}/task.yaml`, baseline])
    writeFiles(root, { [path]: SAVED[how](files[path]) })
  expect(await runTrial(root, arm)).toMatchObject({ id, reused: true, testsPassed: true })
  expect(readBaselines(root, 'a.exp.ts')).toEqual({ ...read, problem: null })
})

test.for(['spec.md', 'task.yaml'])('a %s in Shift_JIS is refused by name', async (name) => {
  const root = folder({ ...clean, [`${task}/${name}`]: SHIFT_JIS })
  await expect(runTrial(root, arm)).rejects.toThrow(
    `${name} is not UTF-8 text (it may be Shift_JIS`,
  )
})

test.for([
  ['spec.md', 17, 'it is over 16 MiB'],
  ['workspace/notes.txt', 100_000, 'it holds more than 256 MiB'],
])('a %s of %i MiB is refused unread', async ([name, mebibytes, message]) => {
  const root = folder(clean)
  truncateSync(join(root, task, name), mebibytes * 2 ** 20)
  await expect(runTrial(root, arm)).rejects.toThrow(message)
})

test('an n above 100,000, and more than 50,000 files, are refused', async () => {
  await expect(runTrial(folder(clean), { ...arm, n: 100_001 })).rejects.toThrow(/100,?000/)
  const intake = new Intake()
  for (let count = 0; count < 49_999; count++) intake.admit('earlier', 0)
  expect(() => readTree(folder({ a: '' }), { intake })).toThrow('more than 50,000 files')
})

test('reads, writes and waits on nothing outside a workspace, whatever the agent leaves', async () => {
  const outside = folder({ secret: 'of the host', 'check.sh': 'kept' })
  const root = folder(answerTask())
  const link = (to, name) => `ln -s ${join(outside, to)} ${name}`
  const run = [
    ...[link('secret', 'answer.txt'), link('', 'hidden'), link('secret', 'results.tap')],
    ...['ln -s /dev/zero endless', 'rm notes.txt', 'mkfifo notes.txt'],
  ].join('; ')
  const trial = await runTrial(root, { agent: { kind: 'command', run }, answer: 'answer.txt' })
  expect(trial).toMatchObject({ termination: 'completed', testsPassed: false, answer: null })
  expect(JSON.stringify(trial)).not.toContain('of the host')
  expect([...readTree(outside).values()].map(({ bytes }) => String(bytes))).toEqual([
    'kept',
    'of the host',
  ])
})
