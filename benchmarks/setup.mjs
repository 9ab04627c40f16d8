// The figures of docs/performance.md: what a setup of 30,000 files adds to each trial.
import { execFileSync } from 'node:child_process'
import { mkdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { mean, median } from 'simple-statistics'
import { CONFIG, conclude, experiment, project, TASK } from './project.mjs'

const [TRIALS, REPEATS] = [20, 3]

const INSTALL = `import { mkdirSync, writeFileSync } from 'node:fs'
  for (let folder = 0; folder < 1500; folder++) {
    mkdirSync('node_modules/p' + folder + '/lib', { recursive: true })
    for (let file = 0; file < 20; file++)
      writeFileSync('node_modules/p' + folder + '/lib/' + file + '.js', (folder + ' ' + file).padEnd(2000))
  }`

const { root, save, vitest, trials } = project({
  ...TASK,
  'task/task.yaml': `${TASK['task/task.yaml']}\nsetup: node install.mjs`,
  'task/workspace/install.mjs': INSTALL,
  'vitest.config.ts': CONFIG,
})

async function run(n, line, env) {
  save('a.exp.ts', experiment(`{ task: 'task', n: ${n}, agent: command({ run: '${line}' }) }`))
  return (await vitest({ TRIALS_REUSE: 'never', ...env })).ms
}

const plain = join(root, '.plain')
mkdirSync(plain)
execFileSync(process.execPath, [join(root, 'task/workspace/install.mjs')], { cwd: plain })
function copyMs() {
  const began = performance.now()
  execFileSync('cp', ['-a', plain, `${plain}-copy`])
  const ms = performance.now() - began
  rmSync(`${plain}-copy`, { recursive: true })
  return ms
}

const SOLVE = 'echo 42 > answer.txt'
// The first run makes the setup's result, which every later one finds in the cache.
await run(1, SOLVE)
const [copies, overheads] = [[], []]
for (let repeat = 0; repeat < REPEATS; repeat++) {
  copies.push(copyMs())
  overheads.push(((await run(1 + TRIALS, SOLVE)) - (await run(1, SOLVE))) / TRIALS)
}
await run(TRIALS, `sleep 1; ${SOLVE}`, { TRIALS_CONCURRENCY: '4' })
const { experiments } = JSON.parse((await trials(['export', '--format', 'json'])).printed)

conclude('With a setup of 30,000 files, in milliseconds', [
  {
    measure: 'a trial and its grading, against cp -a',
    ours: median(overheads),
    against: median(copies),
    atMost: 0.5,
  },
  {
    measure: 'agentMs at concurrency 4, against its sleep',
    ours: mean(experiments[0].arms[0].trials.map(({ agentMs }) => agentMs)),
    against: 1000,
    atMost: 1.15,
  },
])
