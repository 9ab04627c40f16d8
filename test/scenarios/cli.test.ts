import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { runArms } from '../support/engine.ts'
import { config, experiment, project, SOLVE } from '../support/project.ts'

const json = async (p, ...args) => JSON.parse((await p.trials([...args, '--json'])).stdout)
const command = (run, n = 6) => ({ n, agent: { kind: 'command', run } })

test('init adds a working experiment beside a project’s own config, and overwrites nothing', async () => {
  const own = `export default { test: { include: ['**/*.test.*'] } }`
  const p = project({
    'vitest.config.ts': own,
    'mine.test.ts': `import { test } from 'vitest'\ntest('mine', () => {})`,
  })
  rmSync(join(p.root, 'tasks'), { recursive: true })
  const { next } = await json(p, 'init')
  expect(next[0]).toBe('npx vitest run --config vitest.trials.config.mts --project bench')
  expect(p.read('vitest.config.ts')).toBe(own)
  const { arms } = await p.run({ args: ['--config', 'vitest.trials.config.mts'] })
  expect([arms.plain.rates.succeeded.count, arms.hinted.rates.succeeded.count]).toEqual([3, 5])
  expect((await p.vitest(['run']).done).said).toContain('Test Files 1 passed (1)')

  p.write({ 'tasks/slugify/spec.md': 'Mine.' })
  expect(await json(p, 'init')).toMatchObject({ created: [] })
  expect(p.read('tasks/slugify/spec.md')).toBe('Mine.')
})

test('runs arms from flags, and shows the run and a trial', async () => {
  const p = project()
  const hinted = `hinted:append=Think, then act.,command=cat; ${SOLVE}`
  const ran = await p.trials(['run', 'tasks/answer', '--arm', 'idle', '--arm', hinted, '-n', '2'])
  expect(ran).toMatchObject({
    code: 0,
    said: expect.stringContaining('hinted vs idle, succeeded: +100 points'),
  })
  const [{ id: run }] = (await json(p, 'list')).runs
  const { id } = (await json(p, 'list', run.slice(0, 6))).trials.at(-1)
  expect((await p.trials(['show'])).said).toContain('hinted 2/2')
  expect((await p.trials(['show', id.slice(0, 8)])).said).toMatch(
    /hinted · tasks\/answer #2 .* Prompt .* Think, then act\. Transcript .* Diff .* \+42 Tests 2 passed/,
  )
})

test.for([
  [['run', 'tasks/answer', '--arm', 'a:modle=x'], 'Did you mean "model"?'],
  [['export', '--format', 'xml'], 'Allowed choices are json'],
  [['show'], 'Run an experiment first'],
  [['worker', '--queue', 'a'], 'needs a PostgreSQL store'],
])('exits 2, with the fix, on %j', async ([args, message]) => {
  expect(await project().trials(args)).toMatchObject({
    code: 2,
    said: expect.stringContaining(message),
  })
})

test('compares and pools runs, refuses to pool unlike ones, and deletes only on --yes', async () => {
  const p = project()
  await runArms(p.root, { a: command(SOLVE) })
  await runArms(p.root, { a: command(SOLVE) })
  await runArms(p.root, { a: command(SOLVE) }, { options: { reuse: 'never' } })
  // The second run's trials are the first's, and count once.
  expect((await json(p, 'aggregate')).experiments[0].arms).toMatchObject([{ counted: 12 }])

  await runArms(p.root, { a: command('true') })
  expect(await p.trials(['aggregate'])).toMatchObject({
    code: 2,
    said: expect.stringContaining('fingerprint'),
  })
  const diff = await p.trials(['diff', '--exit-code'])
  expect(diff).toMatchObject({
    code: 1,
    said: expect.stringMatching(/6\/6 .* → 0\/6 .* Changed: .*agent/),
  })

  expect(await json(p, 'clean', '--keep', '3')).toMatchObject({
    runs: 1,
    trials: 0,
    deleted: false,
  })
  expect(await json(p, 'clean', '--keep', '1', '--yes')).toMatchObject({ runs: 3, trials: 12 })
  expect((await json(p, 'list')).runs).toHaveLength(1)
  expect((await p.exported()).arms.a.counted).toBe(6)
})

test('writes the files that reporters ask for, and a step summary on GitHub Actions', async () => {
  const p = project({
    'summary.md': 'An earlier step.\n',
    'vitest.config.ts': `import { fileReporter } from 'vitest-trials/reporters'
    ${config().replace('test: {', `test: { reporters: ['default', fileReporter('markdown', 'out/run.md')],`)}`,
    'a.exp.ts': experiment(`trial('a', { task, n: 1, agent: reference() })`),
  })
  await p.run({ env: { GITHUB_STEP_SUMMARY: join(p.root, 'summary.md') } })
  expect(p.read('out/run.md')).toContain('| a | 1/1 |')
  expect(p.read('summary.md')).toBe(`An earlier step.\n\n${p.read('out/run.md')}`)
})
