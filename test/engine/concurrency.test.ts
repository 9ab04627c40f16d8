import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { notesOn } from '../../reporters/content/notes.ts'
import { runArms } from '../support/engine.ts'
import { folder } from '../support/folders.ts'
import { uniqueSleep } from '../support/processes.ts'
import { answerTask, field, SOLVE } from '../support/project.ts'
import { startProvider } from '../support/providers.ts'

const command = (run) => ({ kind: 'command', run })
const custom = (body) => ({
  ...answerTask(),
  'agent.mjs': `import { appendFileSync, readFileSync } from 'node:fs'
  export default { meters: ['costUsd'], async run({ number, sandbox, report }) { ${body} } }`,
})
const agent = { kind: 'custom', path: 'agent.mjs' }

test('runs that many trials at once and no more, and records it with each', async () => {
  // No agent ends until three have started, so a serial run would time out.
  const root = folder(
    custom(`appendFileSync('log', '+')
    while (readFileSync('log').length < 3) await sandbox.exec({ run: 'sleep 0.05' })
    appendFileSync('log', '-')`),
  )
  const arm = { agent, n: 3, limits: { timeMs: 20_000 } }
  const { arms } = await runArms(root, { a: arm, b: arm }, { options: { concurrency: 3 } })
  expect([...arms.a.trials, ...arms.b.trials]).toMatchObject(
    Array(6).fill({ termination: 'completed', concurrency: 3, worker: null }),
  )
  let running = 0
  const levels = [...readFileSync(join(root, 'log'), 'utf8')].map(
    (sign) => (running += Number(`${sign}1`)),
  )
  expect(Math.max(...levels)).toBe(3)
})

test('warns where the trials that it compares ran under different loads', async () => {
  const root = folder(answerTask())
  const a = { agent: command(SOLVE), n: 2 }
  await runArms(root, { a })
  const experiment = await runArms(root, { a, b: a }, { options: { concurrency: 2 } })
  expect(notesOn({ ...experiment, arms: Object.values(experiment.arms) })).toContain(
    'Trials ran from 1 to 2 at a time, so their times and timeouts are not like for like.',
  )
})

test('holds every trial’s next call back when one is rate-limited', async () => {
  const times = []
  await using server = await startProvider('openai', (_, index) => {
    times.push(performance.now())
    if (index === 1) return { status: 429, headers: { 'retry-after': '2' } }
    // The other trial's first call ends well after the refusal.
    return index === 0
      ? { calls: [{ name: 'shell', input: { command: 'sleep 1' } }] }
      : { text: 'Done.' }
  })
  const { arms } = await runArms(
    folder(answerTask()),
    { a: { n: 2, agent: { kind: 'builtin', model: server.model } } },
    { options: { concurrency: 2 }, env: server.env },
  )
  expect(field(arms.a, 'termination')).toEqual(['completed', 'completed'])
  expect(times).toHaveLength(4)
  expect(times[2] - times[1]).toBeGreaterThan(1900)
})

test('starts no more trials at once than the budget can pay for', async () => {
  const root = folder(custom(`report({ costUsd: 1 })`))
  const options = { concurrency: 8, budgetUsd: 3.5 }
  const { arms, run } = await runArms(root, { a: { agent, n: 10 } }, { options })
  expect(run).toMatchObject({ complete: false, budget: { spentUsd: 3 } })
  expect(arms.a.trials).toHaveLength(3)
})

test('stops the running agents once they have used the budget up together', async () => {
  const sleep = uniqueSleep()
  const root = folder(
    custom(`report({ costUsd: number === 1 ? 0.1 : 2 })
    if (number > 1) await sandbox.exec({ run: '${sleep.line}' })`),
  )
  const options = { concurrency: 2, budgetUsd: 3 }
  const { arms, run } = await runArms(root, { a: { agent, n: 9 } }, { options })
  expect(field(arms.a, 'termination')).toEqual(['completed', 'interrupted', 'interrupted'])
  expect(run.budget.spentUsd).toBeCloseTo(4.1)
  expect(sleep.alive()).toBe(0)
})

test('stops early at the block where a serial run does', async () => {
  const arms = {
    good: { agent: command(SOLVE), n: undefined },
    bad: { agent: command('true'), n: undefined },
  }
  const compare = [['good', 'bad', { stopEarly: [0.95, 0.5] }]]
  const run = (concurrency) =>
    runArms(folder(answerTask()), arms, { compare, options: { concurrency } })
  const [serial, parallel] = [await run(1), await run(4)]
  expect(serial.comparisons[0].verdict).toBe('different')
  expect(parallel.comparisons).toEqual(serial.comparisons)
  expect(parallel.arms.good.counted).toBe(serial.arms.good.counted)
  expect(parallel.run.complete).toBe(true)
})
