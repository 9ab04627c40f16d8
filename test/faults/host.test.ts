import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { folder, repository } from '../support/folders.ts'
import { processesWith, uniqueSleep } from '../support/processes.ts'
import { answerTask, commandsIn, eventually, SOLVE, start } from '../support/project.ts'

const TRIALS = join(repository, 'bin/trials.js')
const argsFor = (command, ...more) => [
  TRIALS,
  'run',
  'tasks/answer',
  '-n',
  '1',
  '--command',
  command,
  ...more,
]
const trialIn = async (root) => (await commandsIn(root).exported()).arms.agent.trials[0]
const MANY = 'for i in $(seq 2000); do echo $i > f$i; done'

test.for([
  ['local', 'SIGKILL', {}],
  ['local', 'SIGTERM', { TRIALS_LOCAL: 'sandbox-runtime' }],
  ['host', 'SIGKILL', {}],
  [
    'local',
    'SIGKILL',
    {},
    'setup: mkdir -p node_modules/a && touch node_modules/a/kept node_modules/a/gone\n',
  ],
])(
  'keeps work that a %s sandbox had yet to hand in at a %s: %j %j',
  async ([sandbox, signal, env, setup = '']) => {
    const task = answerTask()
    const root = folder({
      ...task,
      'tasks/answer/task.yaml': setup + task['tasks/answer/task.yaml'],
    })
    const TMPDIR = folder()
    const command = `rm -f notes.txt node_modules/a/gone; ${MANY}; ${SOLVE}; date +%s%3N`
    const run = () =>
      start(process.execPath, argsFor(command, '--sandbox', sandbox), {
        cwd: root,
        env: { ...env, TMPDIR },
      })
    const { child, done } = run()
    const unsaved = join(root, '.trials/unsaved')
    const ended = () =>
      existsSync(unsaved) &&
      readdirSync(unsaved).some((one) => existsSync(join(unsaved, one, 'note')))
    while (!ended() && child.exitCode === null) await setTimeout(2)
    child.kill(signal)
    const killedAt = Date.now()
    await done

    expect((await run().done).code).toBe(0)
    const trial = await trialIn(root)
    expect(trial).toMatchObject({ testsPassed: true, discarded: [{ termination: 'interrupted' }] })
    expect(Number(trial.reply)).toBeLessThanOrEqual(killedAt)
    expect(trial.diff).toContain('-starter')
    expect(trial.transcript).toMatchObject([{ type: 'command', code: 0 }])
    await eventually(() => [
      ...readdirSync(TMPDIR),
      ...readdirSync(unsaved),
      ...processesWith(root),
    ]).toEqual([])
  },
)

test('keeps a pause of the run off the clock, and says that there was one', async () => {
  const root = folder(answerTask())
  const sleep = uniqueSleep()
  const command = `${sleep.line} & sleep 1; ${SOLVE}`
  const { child, done } = start(process.execPath, argsFor(command, '--timeout', '4'), { cwd: root })
  await eventually(sleep.alive).toBe(1)
  child.kill('SIGSTOP')
  await setTimeout(5000)
  child.kill('SIGCONT')
  expect((await done).said).toContain('1 of 1 trial ran while the run was paused')
  expect(await trialIn(root)).toMatchObject({ termination: 'completed', disturbances: ['paused'] })
})

/** Runs a trial whose temporary folder is a small disk of its own. */
async function onSmallDisk(command) {
  const [root, TMPDIR] = [folder(answerTask()), folder()]
  const script = `mount -t tmpfs -o size=40m none ${TMPDIR} && echo mounted && read _`
  const holder = spawn('unshare', ['-rm', 'sh', '-c', script], { cwd: root })
  onTestFinished(() => holder.stdin.end())
  await once(holder.stdout, 'data')
  const enter = ['-t', String(holder.pid), '-U', '-m', '-w', '--preserve-credentials']
  const inside = (...argv) =>
    start('nsenter', [...enter, ...argv], { cwd: root, env: { TMPDIR } }).done
  const done = inside(process.execPath, ...argsFor(command))
  return { root, done, fill: () => inside('sh', '-c', 'cat /dev/zero > $TMPDIR/filler') }
}

test('blames no agent for a temporary folder that something else fills', async () => {
  const sleep = uniqueSleep()
  const untilFull = 'while head -c 9000 /dev/zero >> probe; do sleep 0.1; done'
  const { root, done, fill } = await onSmallDisk(`${sleep.line} & ${untilFull}; exit 1`)
  await eventually(sleep.alive).toBe(1)
  await fill()
  expect(await done).toMatchObject({
    code: 1,
    said: expect.stringContaining('Something else filled the disk'),
  })
  expect((await trialIn(root)).termination).toBe('sandbox_error')
})

test.for([
  ['a file', 'cat /dev/zero > "$TMPDIR/big"'],
  ['a file with no name', 'exec 7> big; rm big; sleep 99 & cat /dev/zero >&7; sleep 0.5; false'],
])('blames an agent that fills it with %s, and warns', async ([, command]) => {
  const { root, done } = await onSmallDisk(command)
  expect((await done).said).toContain('met a full disk')
  expect(await trialIn(root)).toMatchObject({
    termination: 'agent_error',
    disturbances: ['disk_full'],
  })
})
