import { expect, test } from 'vitest'
import { loadTask } from '../../src/parts/task/load.ts'
import { runArms, runTrial } from '../support/engine.ts'
import { folder } from '../support/folders.ts'
import { exercise, harborTask } from '../support/formats.ts'
import { hasPytest, need } from '../support/programs.ts'

test('scores Exercism exercises 100% with the reference and 0% idle, and shows no answer', async (context) => {
  need(context, 'pytest', hasPytest)
  const root = folder({
    ...exercise('double', 2),
    ...exercise('triple', 3, { 'triple.py': '' }),
    ...exercise('solved', 0),
  })
  const task = ['exercises/*', '!exercises/solved']
  const { arms } = await runArms(root, {
    reference: { task, agent: { kind: 'reference' } },
    idle: { task, agent: { kind: 'idle' } },
    spy: {
      task,
      agent: { kind: 'command', run: `ls -A; grep -rls GIVE'AWAY' . ${root} $HOME /tmp; true` },
    },
  })
  expect(arms.reference.rates.succeeded).toMatchObject({ count: 2, n: 2 })
  expect(arms.idle.trials.map(({ tests }) => tests)).toEqual([
    { passed: 1, total: 2 },
    { passed: 0, total: 2 },
  ])
  expect(arms.spy.trials.map(({ reply }) => reply)).toEqual(['double.py\n', 'triple.py\n'])
  expect(arms.spy.trials[0].prompt).toBe(
    '# Introduction\n\n# Instructions\n\nWrite double(n).\n\n# Appendix\n',
  )
  await expect(runTrial(root, { task: 'exercises/s*', agent: { kind: 'idle' } })).rejects.toThrow(
    '"!exercises/solved"',
  )
})

const config = (files) => ({ '.meta/config.json': JSON.stringify({ files }) })
const load = (files, name) => {
  const root = folder(files)
  return loadTask(`${root}/${name}`, { root, env: {} })
}

test.for([
  [
    config({ solution: ['a.js'], test: ['a.spec.js'], example: ['.meta/proof.ci.js'] }),
    'a.spec.js, and only the Python track',
  ],
  [
    config({ solution: ['a.py'], test: ['gone_test.py'], example: ['.meta/example.py'] }),
    'lists gone_test.py, which is no file',
  ],
  [config({ solution: ['a.py'], test: ['a_test.py'] }), 'files.example'],
  [config({ solution: ['../a.py'], test: ['a_test.py'] }), 'a plain path'],
])('refuses an exercise by name: %#', async ([files, fault]) => {
  await expect(load(exercise('a', 2, files), 'exercises/a')).rejects.toThrow(fault)
})

test.for([
  [{ 'task.toml': '[environment]\ngpus = 1' }, 'environment.gpus = 1, which is not supported'],
  [
    { 'task.toml': '[verifier]\nenvironment_mode = "separate"' },
    'verifier.environment_mode = "separate"',
  ],
  [{ 'task.toml': '[environment]\nnetwork_mode = "allowlist"' }, 'network_mode = "allowlist"'],
  [{ 'task.toml': '[[steps]]\nname = "a"' }, 'uses steps'],
  [{ 'task.toml': '[[environment.mcp_servers]]\nname = "a"' }, 'environment.mcp_servers'],
  [
    { 'task.toml': `[verifier.env]\nKEY = "\${OPENAI_API_KEY}"` },
    'a variable of the host (verifier.env.KEY)',
  ],
  [{ 'environment/docker-compose.yaml': '' }, 'several containers'],
  [{ 'task.toml': 'a = ' }, 'task.toml is not valid TOML'],
  [{ 'task.toml': '[agent]\ntimeout_sec = "long"' }, '"agent.timeout_sec" is'],
])('refuses a Harbor task by name: %j', async ([files, fault]) => {
  await expect(load(harborTask(files), 'tasks/greet')).rejects.toThrow(fault)
})

test('gives a Harbor agent the network only where its task asks, and runs it only in docker', async () => {
  const network = async (toml) => {
    const task = await load(harborTask({ 'task.toml': `[environment]\n${toml}` }), 'tasks/greet')
    return [task.network, task.grading.grader.network, task.notes.length]
  }
  expect(await network('gpus = 0\nmcp_servers = []')).toEqual([false, true, 1])
  expect(await network('network_mode = "public"')).toEqual([true, true, 0])
  expect(await network('allow_internet = false')).toEqual([false, false, 0])
  const arm = { task: 'tasks/greet', agent: { kind: 'idle' }, sandbox: 'local' }
  await expect(runTrial(folder(harborTask()), arm)).rejects.toThrow('runs only in docker')
})
