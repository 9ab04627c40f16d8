import { expect, test } from 'vitest'
import { WatchMemory } from '../../src/engine/plan/preview.ts'
import { suiteArm, suiteFiles } from '../support/draws.ts'
import { runArms } from '../support/engine.ts'
import { folder, writeFiles } from '../support/folders.ts'
import { answerTask, field, SOLVE } from '../support/project.ts'

/** A command with a secret could be calling anything, so it counts as paid. */
const paid = (more) => ({ agent: { kind: 'command', run: SOLVE, secrets: ['KEY'] }, n: 3, ...more })

function session(env = {}) {
  const root = folder(answerTask())
  const memory = new WatchMemory()
  const pass = (full) => (arms, more) =>
    runArms(root, arms, {
      ...more,
      env: { KEY: 'dummy-0123456789', TRIALS_PREVIEW: '1', ...env },
      watch: { memory, full },
    })
  return { root, asked: pass(true), edited: pass(false) }
}

test.for([{}, { TRIALS_REUSE: 'never' }, { CI: '1' }])(
  'previews only the paid arms that an edit changes, apart from their full samples, with %o',
  async (env) => {
    const { asked, edited } = session(env)
    const free = (prompt) => ({ agent: { kind: 'reference' }, n: 2, prompt })
    const version = (prompt) => ({ same: paid(), changed: paid({ prompt }), free: free(prompt) })
    await asked(version('One.'))
    const preview = await edited(version('Two.'))
    expect(preview.arms).toMatchObject({
      same: { counted: 3, reused: 3 },
      changed: { counted: 1, reused: 0, preview: { fullN: 3 } },
      free: { counted: 2, reused: 0 },
    })
    expect(preview.run.complete).toBe(false)
    expect(preview.comparisons.map(({ arms }) => arms[0])).toEqual(['free'])
    expect(preview.changes).toMatchObject([
      { arm: 'changed', before: { rate: { n: 3 } }, now: { rate: { n: 1 }, preview: true } },
      { arm: 'free' },
    ])
    expect((await edited(version('Two.'))).arms.changed).toMatchObject({ counted: 1, reused: 1 })

    const { arms } = await asked(version('Two.'))
    expect(arms).toMatchObject({ changed: { counted: 3, reused: 0 }, same: { reused: 3 } })
    expect(field(arms.changed, 'id')).not.toContain(preview.arms.changed.trials[0].id)
    expect((await edited(version('One.'))).arms.changed).toMatchObject({ counted: 3, reused: 3 })
  },
)

test('grades a full sample again when a hidden test is saved, and says so', async () => {
  const { root, asked, edited } = session()
  await asked({ a: paid() })
  writeFiles(root, {
    'tasks/answer/solution/extra': '',
    'tasks/answer/hidden/check.sh': "[ -f extra ] || printf 'not '; echo 'ok 1 - extra'",
  })
  const { arms, changes } = await edited({ a: paid() })
  expect(arms.a).toMatchObject({ counted: 3, reused: 3 })
  expect(changes).toMatchObject([{ regraded: true, difference: -1, interval: null }])
})

test('adds no trial to the unchanged arm of a comparison that stops early', async () => {
  const { asked, edited } = session()
  const bad = { agent: { kind: 'idle' }, n: undefined }
  const compare = [['good', 'bad', { stopEarly: [0.95, 0.3] }]]
  const first = await asked({ good: paid({ n: undefined }), bad }, { compare })
  const { arms, comparisons } = await edited(
    { good: paid({ n: undefined, prompt: 'Two.' }), bad },
    { compare },
  )
  const { counted } = first.arms.bad
  expect(arms).toMatchObject({
    good: { counted: 1 },
    bad: { counted, planned: counted, reused: counted },
  })
  expect(comparisons).toEqual([])
})

test('previews both drawn arms after an edit to one, and draws only when asked', async () => {
  const { root, asked, edited } = session()
  writeFiles(root, suiteFiles())
  const more = { compare: [['a', 'b', { on: 'completed', stopEarly: { detect: 0.5 } }]] }
  const control = suiteArm('no')
  const version = (pattern) => ({
    a: suiteArm(pattern),
    b: { ...control, agent: { ...control.agent, secrets: ['KEY'] } },
  })
  const full = await asked(version('*'), more)
  const preview = await edited(version('t*'), more)
  expect([preview.comparisons, preview.arms.a.counted, preview.arms.b.counted]).toEqual([[], 6, 6])
  expect((await edited(version('t?.*'), more)).arms.b.reused).toBe(6)

  const back = await edited(version('*'), more)
  expect([back.comparisons, back.arms.b.reused]).toEqual([full.comparisons, full.arms.b.counted])
  writeFiles(root, { 'suite/t0/spec.md': 't0\nMore.\n' })
  const { counted, reused } = (await edited(version('*'), more)).arms.b
  expect(counted - reused).toBe(1)
})
