import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { uniqueSleep } from '../support/processes.ts'
import { answerTask, eventually, experiment, LOGGING_AGENT, project } from '../support/project.ts'
import { watching } from '../support/watch.ts'

const study = (atLeast, more = '') =>
  experiment(`const arm = trial('arm', { task, n: 3, agent: custom('agent.mjs'), ${more} })
    gate('holds', () => expect(arm).toHaveRate('succeeded', { atLeast: ${atLeast} }))
    gate('baseline', () => expect(arm).toMatchBaseline('succeeded'))`)

test('reruns only what an edit changes, previews it, and is not set off by its own results', async () => {
  const p = project({
    ...answerTask('tasks/other'),
    'agent.mjs': LOGGING_AGENT,
    'a.exp.ts': study(0.5),
    'b.exp.ts': experiment(`trial('b', { task: 'tasks/other', n: 1, agent: idle() })`, 'other'),
  })
  const { after, printed } = watching(p, { TRIALS_PREVIEW: '1' })
  const first = await after(() => {})
  expect(p.started()).toEqual([1, 2, 3])
  const baseline = p.read('__baselines__/a.exp.ts.json')
  expect(baseline).toContain('"count": 3')
  p.write({ '.trials/cache/x/package.json': '{}', 'tasks/answer/workspace/.notes.txt.swp': '' })
  await setTimeout(1000)
  expect(printed().slice(first.length)).not.toContain('RERUN')
  expect(first).not.toContain('RERUN')

  expect(await after(() => p.write({ 'a.exp.ts': study(0.6) }))).toContain('wanted at least 60%')
  expect(p.started()).toEqual([1, 2, 3])

  rmSync(join(p.root, '__baselines__'), { recursive: true })
  const preview = await after(() => p.write({ 'tasks/answer/spec.md': 'Write 42.' }))
  expect(preview).not.toContain('b.exp.ts')
  expect(preview).toMatch(/arm +3\/3 in .* 1\/1 in .*\(preview\)/)
  expect(p.started()).toEqual([1, 2, 3, 1])
  const { gates } = (await p.exported()).run.experiments[0]
  expect(gates.map(({ status }) => status)).toEqual(['not_evaluated', 'not_evaluated'])
  expect(p.read('__baselines__/a.exp.ts.json')).toBe('')

  const other = await after(() => rmSync(join(p.root, 'tasks/other/workspace/notes.txt')))
  expect(other).toContain('other: 1 trial to run')
  expect(other).not.toContain('a.exp.ts')
})

test('cancels the trial under way if an edit makes it stale, and otherwise keeps it', async () => {
  const { line, alive } = uniqueSleep()
  const p = project({
    'agent.mjs': LOGGING_AGENT,
    'at-2': `${line} & setsid ${line} & wait`,
    'a.exp.ts': study(0.5),
  })
  const { after, printed, child } = watching(p)
  await eventually(alive).toBe(2)

  p.write({ 'a.exp.ts': study(0.6) })
  await eventually(printed).toContain('Waiting for arm #2, which the edit does not change')
  expect([alive(), p.started()]).toEqual([2, [1, 2]])

  rmSync(join(p.root, 'at-2'))
  await after(() => p.write({ 'tasks/answer/spec.md': 'Write 42.' }))
  expect([alive(), p.started()]).toEqual([0, [1, 2, 1, 2, 3]])

  // Only the worker can tell that a prompt function has changed.
  p.write({ 'at-1': line, 'a.exp.ts': study(0.6, 'prompt: () => "One."') })
  await eventually(alive).toBe(1)
  p.write({ 'at-1': 'sleep 2', 'a.exp.ts': study(0.6, 'prompt: () => "Two."') })
  await eventually(() => p.started().length).toBe(7)
  expect(alive()).toBe(0)
  await after(() => p.write({ 'a.exp.ts': study(0.7, 'prompt: () => "Two."') }))
  expect(p.started().slice(5)).toEqual([1, 1, 2, 3])

  p.write({ 'at-1': line, 'tasks/answer/workspace/notes.txt': 'edited' })
  await eventually(alive).toBe(1)
  child.kill('SIGINT')
  await eventually(alive).toBe(0)
})
