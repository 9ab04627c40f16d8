import { chmodSync, existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { uniqueSleep } from '../support/processes.ts'
import { config, experiment, field, project, SOLVE } from '../support/project.ts'

test('shows the agent no hidden test, solution, arm name or key', async () => {
  const search = [
    'env',
    'cat /proc/*/environ /proc/*/cmdline /proc/self/mountinfo',
    'find / \\\\( -path /usr -o -path /proc -o -name lib -o -name include \\\\) -prune -o -print',
    'grep -r . /workspace /run /etc/passwd',
    // Node and Python may be installed below these two.
    'grep -r --exclude-dir={bin,include,lib,lib64,libexec} . /tmp /home',
  ].join('; ')
  const bench = project({
    'tasks/answer/hidden/zebra-test': 'zebra',
    'tasks/answer/solution/zebra-solution': 'zebra',
    'a.exp.ts': experiment(
      `trial('zebra-arm', { task, n: 2, agent: command({ run: '${search}; touch ~/okapi /tmp/okapi; true' }) })`,
      'zebra-study',
    ),
  })
  const { arms } = await bench.run({ env: { ANTHROPIC_API_KEY: 'zebra-key' } })
  for (const reply of field(arms['zebra-arm'], 'reply')) {
    expect(reply).toContain('/workspace/notes.txt:starter')
    expect(reply).not.toMatch(/zebra|bytes left out|^\/(tmp|home\/agent)\/okapi/m)
  }
})

test('delivers a starter’s dotfiles, executables and support files, and a huge prompt', async () => {
  const bench = project({
    'tasks/answer/workspace/.config/value': '42',
    'tasks/answer/workspace/bin/solve': '#!/bin/sh\ncp .config/value answer.txt; wc -c',
    'tasks/answer/long.md': 'あ'.repeat(1_000_000),
    'a.exp.ts': experiment(
      `trial('a', { task, n: 1, spec: 'long.md', agent: command({ run: 'bin/solve' }) })`,
    ),
  })
  chmodSync(join(bench.root, 'tasks/answer/workspace/bin/solve'), 0o755)
  expect((await bench.run()).arms.a.trials).toMatchObject([
    { testsPassed: true, reply: '3000000\n' },
  ])
})

test('stores awkward output in bounded memory, and flags the cut', async () => {
  const run = String.raw`printf "a\\0b\\377\\033[31m"; head -c 600000000 /dev/zero; printf "\\033[2J" >&2; exit 1`
  const { arms, stdout } = await project({
    'a.exp.ts': experiment(`trial('a', { task, n: 1, agent: command({ run: '${run}' }) })`),
  }).run({ env: { NODE_OPTIONS: '--max-old-space-size=256' } })
  const [{ reply, transcript }] = arms.a.trials
  expect(reply.startsWith('a\0b\uFFFD\x1b[31m')).toBe(true)
  expect(reply).toContain('bytes left out')
  expect(transcript[0].truncated).toBe(true)
  expect(stdout).not.toContain('\x1b')
})

test('runs a custom agent in TypeScript, afresh for each trial, under its limits', async () => {
  const { arms } = await project({
    'agents/count.ts': 'export const state: { runs: number } = { runs: 0 }',
    'agents/mine.ts': `import type { Agent } from 'vitest-trials'
      import { state } from './count'
      export default {
        meters: ['tokens'],
        async run({ prompt, sandbox, report }) {
          await sandbox.exec({ run: '${SOLVE}' })
          if (prompt === 'throws') throw new Error('my bug')
          if (prompt === 'exits') process.exit(0)
          if (prompt === 'spends') report({ inputTokens: 101 })
          while (prompt === 'spins' || prompt === 'spends');
          return { reply: String(++state.runs) }
        },
      } satisfies Agent`,
    'a.exp.ts':
      experiment(`trial.each(['works', 'throws', 'exits', 'spins', 'spends'])('%s', (prompt) => ({
      task, prompt, agent: custom('agents/mine.ts'), n: prompt === 'works' ? 2 : 1,
      limits: { tokens: 100, timeMs: prompt === 'spins' ? 2000 : 60_000 },
    }))`),
  }).run()
  expect(field(arms.works, 'reply')).toEqual(['1', '1'])
  expect(arms.works.trials[0].transcript).toMatchObject([{ type: 'command', run: SOLVE }])
  expect(arms.throws.trials).toMatchObject([{ termination: 'agent_error', detail: 'my bug' }])
  expect(arms.exits.trials).toMatchObject([{ termination: 'agent_error', testsPassed: true }])
  expect(arms.spins.trials).toMatchObject([{ termination: 'timeout' }])
  expect(arms.spends.trials).toMatchObject([{ termination: 'max_tokens', inputTokens: 101 }])
})

test('blames a custom agent for what it hands over, and gives it Vitest’s test.env', async () => {
  const { arms } = await project({
    'vitest.config.ts': config().replace(`name: 'bench'`, `name: 'bench', env: { WORD: 'given' }`),
    'agent.mjs': `export default { async run({ number, report, sandbox }) {
      if (number === 1) return report({ costUSD: 1 })
      if (number === 2) return sandbox.exec({}).catch(() => ({ reply: process.env.WORD }))
      if (number === 3) return { reply: null }
      await new Promise(() => Promise.reject(new Error('stray')))
    } }`,
    'a.exp.ts': experiment(`trial('a', { task, n: 4, agent: custom('agent.mjs') })`),
  }).run()
  expect(arms.a.trials).toMatchObject([
    {
      termination: 'agent_error',
      detail: 'report(): unknown key "costUSD". Did you mean "costUsd"?',
    },
    { termination: 'completed', reply: 'given' },
    { termination: 'completed', reply: null },
    { termination: 'agent_error', detail: 'stray' },
  ])
})

test('ends a custom agent that is blocked on a program of the host, and that program', async () => {
  const sleep = uniqueSleep()
  const bench = project({
    'agent.mjs': `import { execSync } from 'node:child_process'
      export default { run: async () => void execSync('touch ran; ${sleep.line}; touch waited') }`,
    'a.exp.ts': experiment(
      `trial('a', { task, n: 1, agent: custom('agent.mjs'), limits: { timeMs: 1500 } })`,
    ),
  })
  expect(field((await bench.run()).arms.a, 'termination')).toEqual(['timeout'])
  expect(sleep.alive()).toBe(0)
  expect(['ran', 'waited'].filter((name) => existsSync(join(bench.root, name)))).toEqual(['ran'])
})

test('gives builtin’s tools their results, and lets the model repair a bad call', async () => {
  const calls = [
    { tool: 'write', path: "deep/it's.txt", content: 'a $& a\nb\n' },
    { tool: 'edit', path: "deep/it's.txt", old_text: 'a', new_text: 'x' },
    { tool: 'edit', path: "deep/it's.txt", old_text: 'b', new_text: '$&' },
    { tool: 'read', path: "deep/it's.txt" },
    { tool: 'read', path: 'absent' },
    { tool: 'shell', command: 'echo out; echo err >&2; exit 3' },
    { tool: 'shell', command: 'echo before; sleep 99' },
    { tool: 'shell', cmd: 'ls' },
    { tool: 'browse' },
  ]
  const { arms } = await project({
    'script.json': JSON.stringify({ cases: [{ turns: [{ calls }, { say: 'Done.' }] }] }),
    'a.exp.ts': experiment(`trial('a', {
      task, n: 1, agent: builtin({ model: scripted('script.json'), commandTimeMs: 2000, tools: { feedback: 'raw' } }),
    })`),
  }).run()
  const [trial] = arms.a.trials
  expect(arms.a.scripted).toBe(true)
  expect(trial).toMatchObject({ reply: 'Done.', iterations: 2, toolCalls: 9, costUsd: null })
  const results = trial.transcript.filter(({ type }) => type === 'tool_result')
  expect(results.map(({ failed, output }) => [failed, output])).toEqual([
    [false, "Wrote deep/it's.txt."],
    [true, "old_text occurs 2 times in deep/it's.txt. It must occur once."],
    [false, "Edited deep/it's.txt."],
    [false, 'a $& a\n$&\n'],
    [true, expect.stringContaining('No such file')],
    [true, 'exit code: 3\nstdout:\nout\n\nstderr:\nerr\n'],
    [true, 'The command ran too long and was ended.\nstdout:\nbefore\n'],
    [true, expect.stringContaining('Invalid arguments for shell')],
    [true, 'There is no tool "browse". The tools are shell, read, write, edit.'],
  ])
})

test('holds builtin to its token, iteration, cost and time limits', async () => {
  const { arms } = await project({
    'script.yaml': `cases:
      - prompt: slow
        turns: [{ say: Too late., waitMs: 99000 }]
      - turns: [{ calls: [{ tool: shell, command: "true" }], usage: { input: 90, output: 10 } }]`,
    'a.exp.ts': experiment(`
      const agent = builtin({ model: scripted('script.yaml'), price: { input: 10_000, output: 10_000 } })
      trial('tokens', { task, n: 1, agent, limits: { tokens: 250 } })
      trial('iterations', { task, n: 1, agent, limits: { iterations: 2 } })
      trial('cost', { task, n: 1, agent, limits: { costUsd: 4 } })
      trial('time', { task, n: 1, agent, prompt: 'slow', limits: { timeMs: 300 } })`),
  }).run()
  expect(Object.values(arms).map(({ trials }) => trials[0])).toMatchObject([
    { termination: 'max_tokens', iterations: 3, toolCalls: 2, inputTokens: 270 },
    { termination: 'max_iterations', iterations: 2, toolCalls: 2, costUsd: 2 },
    { termination: 'max_cost', iterations: 4, costUsd: 4, spendIncomplete: false },
    { termination: 'timeout', inputTokens: null, spendIncomplete: true },
  ])
})
