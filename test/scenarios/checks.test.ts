import { chmodSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { folder } from '../support/folders.ts'
import { answerTask, config, experiment, LOGGING_AGENT, project } from '../support/project.ts'

/** Two files, of which the larger, and so the first to run, has nothing wrong with it. */
function withFault(options, files = {}) {
  return project({
    'agent.mjs': LOGGING_AGENT,
    'a.exp.ts': `${experiment(`trial('fine', { task, agent: custom('agent.mjs'), n: 1 })`)}\n//${'-'.repeat(999)}`,
    'b.exp.ts': experiment(`const arm = trial('faulty', ${options})
      gate('g', () => expect(arm).toHaveRate('completed', { atLeast: 1 }))`),
    ...files,
  })
}

async function expectStop(bench, message, env = {}) {
  const { code, said } = await bench.bench([], env)
  expect(code).toBe(1)
  expect(said).toContain(message)
  expect(said.match(/No trial was started\./g)).toHaveLength(1)
  expect(bench.started()).toEqual([])
}

test.for([
  [
    `{ task, agent: builtin({ model: 'anthropic/claude-sonnet-4-6' }) }`,
    'b.exp.ts: Arm "faulty" uses anthropic/claude-sonnet-4-6, but ANTHROPIC_API_KEY is not set.',
  ],
  [
    `{ task, agent: idle(), promt: (spec) => spec }`,
    'Arm "faulty": unknown option "promt". Did you mean "prompt"?',
  ],
  [
    `{ task: 'tasks/anwser', agent: idle() }`,
    'there is no task folder "tasks/anwser". Did you mean "tasks/answer"?',
  ],
  [
    `{ task, agent: command({ run: 'true' }), limits: { costUsd: 1 } }`,
    `sets limits.costUsd, but a command's use of a model can't be seen.`,
  ],
  [`{ task, agent: custom('vitest.config.ts') }`, 'with a run(context) method'],
])('stops the whole run with one message for %s', async ([options, message]) => {
  await expectStop(withFault(options), message)
})

test.for([
  ['solution/answer.txt', '41', 'its reference solution fails 1 of 2 hidden tests'],
  ['workspace/answer.txt', '42', 'its untouched starter already passes every hidden test'],
])('refuses a task that is broken by its %s before any agent runs', async ([path, text, why]) => {
  const files = { ...answerTask('tasks/broken'), [`tasks/broken/${path}`]: text }
  const bench = withFault(`{ task: 'tasks/broken', agent: idle() }`, files)
  await expectStop(bench, `Task tasks/broken can't be used: ${why}`)
})

test('names a mistyped plugin option or variable', async () => {
  const bench = withFault('{ task, agent: idle(), n: 1 }')
  await expectStop(bench, `TRIALS_REUSE: it is 'allways'. Did you mean "always"?`, {
    TRIALS_REUSE: 'allways',
  })
  bench.write({ 'vitest.config.ts': config({ sandobx: 'host' }) })
  await expectStop(bench, 'trials(): unknown option "sandobx". Did you mean "sandbox"?')
})

test('says how to get Python when a task needs it', async () => {
  const bench = withFault(`{ task: 'tasks/py', agent: idle() }`, {
    'tasks/py/spec.md': 'x',
    'tasks/py/solution/a.py': '',
    'tasks/py/hidden/test_a.py': '',
  })
  await expectStop(bench, 'there is no python3 on PATH. Install Python 3', { PATH: folder() })
})

test('prints the fix where user namespaces are blocked, and never falls back to host', async () => {
  const refusal = '#!/bin/sh\necho "unshare: write failed /proc/self/uid_map: denied" >&2; exit 1'
  const bin = folder({ unshare: refusal })
  chmodSync(join(bin, 'unshare'), 0o755)
  const bench = withFault('{ task, agent: idle(), n: 1 }')
  await expectStop(bench, 'sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0', {
    PATH: bin,
  })
  const { said } = await bench.run({ env: { PATH: bin, TRIALS_SANDBOX: 'host' } })
  expect(said).toContain('No isolation on the host')
})

test('says where trial() belongs when the plugin is missing', async () => {
  const bench = project({
    'vitest.config.ts': 'export default {}',
    'a.test.ts': experiment(`trial('a', { task, agent: idle() })`),
  })
  const { code, said } = await bench.vitest(['run']).done
  expect(code).toBe(1)
  expect(said).toContain('trial() works only in a *.exp.ts file of a project that has the plugin')
})
