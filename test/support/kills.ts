import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import fc from 'fast-check'
import Sqlite from 'libsql'
import { expect } from 'vitest'
import { folder, repository } from './folders.ts'
import { processesWith } from './processes.ts'
import { answerTask, commandsIn, eventually, SOLVE, start } from './project.ts'
import { startProvider } from './providers.ts'

/** Where to aim, and how many milliseconds after that the kill may come. */
const AIMS = [
  ['queued', 0],
  ['transforming', 5],
  ['sandbox_prep', 40],
  ['agent_running', 150],
  ['last reply', 150],
  ['metrics_collecting', 0],
  ['metrics_collecting', 200],
  ['outcome', 60],
  ['ended', 5],
]

/**
 * Sends SIGKILL to `trials run` at `count` seeded moments, aimed at each state of a trial in turn.
 * The provider is the witness: it has each conversation write a token of its own. An agent counts as
 * finished `marginMs` after its last reply, or once the store says that its work is being collected.
 */
export async function killAtEveryState(count, seed, marginMs) {
  const repliedAt = new Map()
  let tokens = 0
  await using provider = await startProvider('ollama', ({ messages }) => {
    const [, token] = /token-(\d+)/.exec(JSON.stringify(messages)) ?? []
    if (token) {
      repliedAt.set(Number(token), performance.now())
      return { text: 'Done.' }
    }
    const command = `${SOLVE}; echo token-${++tokens} > token; for i in $(seq 300); do echo $i > f$i; done`
    return { calls: [{ name: 'shell', input: { command } }] }
  })
  const [root, TMPDIR] = [folder(answerTask()), folder()]
  const args = ['run', 'tasks/answer', '--model', provider.model, '--arm', 'blunt', '--seed', '1']
  const run = (n) =>
    start(process.execPath, [join(repository, 'bin/trials.js'), ...args, '-n', String(n)], {
      cwd: root,
      env: { ...provider.env, TMPDIR },
    })
  expect((await run(1).done).code).toBe(0)
  const db = new Sqlite(join(root, '.trials/trials.db'))
  db.exec('pragma busy_timeout = 10000')
  const rows = (from) => db.prepare(`select count(*) as n from ${from}`).get().n
  const lastState = () => db.prepare('select state from state_changes order by id desc').get().state
  const progressTo = (aim) => {
    if (aim === 'last reply') return repliedAt.size
    return rows(aim === 'outcome' ? 'outcomes' : `state_changes where state = '${aim}'`)
  }

  const excused = new Set()
  const hit = {}
  const shares = fc.sample(fc.noBias(fc.nat(999)), { seed, numRuns: count })
  for (const [index, share] of shares.entries()) {
    const [aim, spanMs] = AIMS[index % AIMS.length]
    const [before, tokensBefore] = [progressTo(aim), tokens]
    const { child, done } = run(rows('outcomes') + 4)
    while (progressTo(aim) === before && child.exitCode === null) await setTimeout(1)
    if (spanMs > 0) await setTimeout((share / 1000) * spanMs)
    child.kill('SIGKILL')
    const killedAt = performance.now()
    await done
    const state = lastState()
    hit[state] = (hit[state] ?? 0) + 1
    const sinceReply = killedAt - (repliedAt.get(tokens) ?? killedAt)
    if (tokens > tokensBefore && state === 'agent_running' && sinceReply < marginMs)
      excused.add(tokens)
    // Every other time, the next run starts while the last one's work is still being saved.
    if (index % 2 === 0) continue
    await eventually(() => [...processesWith(TMPDIR), ...readdirSync(TMPDIR)]).toEqual([])
  }

  const n = rows('trials')
  db.close()
  const last = await run(n).done
  expect(last.code, last.said).toBe(0)
  const { trials } = (await commandsIn(root).exported()).arms.blunt
  const stored = trials.map(({ diff }) => Number(/token-(\d+)/.exec(diff)[1]))
  const lost = [...repliedAt.keys()].filter((one) => !stored.includes(one) && !excused.has(one))
  expect({ lost, distinct: new Set(stored).size }).toEqual({ lost: [], distinct: n })
  expect(
    trials.filter(({ testsPassed, inputTokens }) => !testsPassed || inputTokens < 200),
  ).toEqual([])
  const unsaved = join(root, '.trials/unsaved')
  const left = () => [
    ...processesWith(root),
    ...readdirSync(TMPDIR),
    ...(existsSync(unsaved) ? readdirSync(unsaved) : []),
  ]
  await eventually(left).toEqual([])
  const tooSoon = [...excused].filter((one) => repliedAt.has(one) && !stored.includes(one)).length
  return { hit, trials: n, tooSoon }
}
