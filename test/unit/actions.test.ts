import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { actionsOf, knownActions } from '../../src/data/actions.ts'
import { ClaudeReader } from '../../src/parts/agent/cli/claude.ts'
import { CodexReader } from '../../src/parts/agent/cli/codex.ts'
import { repository } from '../support/folders.ts'

const call = (name, input, more) => ({ type: 'tool_call', id: '1', name, input, ...more })
const command = { type: 'command', run: `echo "it's" > $HOME/a` }
const edit = { type: 'edit', paths: ['src/a.ts'] }
const skill = { type: 'skill', name: 'review' }

test.for([
  ['builtin', call('shell', { command: command.run }), command],
  ['builtin', call('edit', { path: './src/a.ts' }), edit],
  ['Claude Code', call('Bash', { command: command.run }), command],
  ['Claude Code', call('Write', { file_path: '/workspace/src/a.ts' }), edit],
  ['Claude Code', call('Skill', { skill: 'review' }), skill],
  ['Claude Code', call('TodoWrite', { todos: [] }), { type: 'tool' }],
  ['Claude Code', call('Read', { file_path: '/workspace/src/a.ts' }), { type: 'tool' }],
  ['Claude Code', call('mcp__wiki__edit_page', { title: 'a' }), { type: 'tool' }],
  [
    'Codex',
    call('command_execution', { command: `/bin/bash -c 'echo "it'"'"'s" > $HOME/a'` }),
    command,
  ],
  [
    'Codex',
    call('command_execution', {
      command: String.raw`/usr/bin/bash -lc "echo \"it's\" > "'$HOME/a'`,
    }),
    command,
  ],
  ['Codex', call('file_change', { changes: [{ path: '/tmp/box-1/workspace/src/a.ts' }] }), edit],
  ['OpenClaw', call('exec', { command: command.run }), command],
  ['OpenClaw', call('write', { path: '/sandbox/.openclaw/workspace/src/a.ts' }), edit],
  ['OpenClaw', call('apply_patch', { input: '*** Begin Patch\n*** Add File: src/a.ts\n+x' }), edit],
  ['OpenClaw', call('read', { path: '/workspace/skills/review/SKILL.md' }), skill],
  ['an agent that says it', call('save', {}, { effect: edit }), edit],
])('reads a call of %s, %j', ([, event, effect]) => {
  const { name: tool, input } = event
  expect(actionsOf([event])).toEqual([{ ...effect, tool, input, output: null, failed: null }])
})

test.for([
  ['claude-success', ClaudeReader, { type: 'edit', paths: ['hello.py'] }],
  ['codex-success', CodexReader, { type: 'command', run: expect.not.stringContaining('bash') }],
])('finds the first action, with its result, in the capture %s', ([name, Reader, effect]) => {
  const transcript = []
  const reader = new Reader({ record: (event) => transcript.push(event), report() {} })
  const lines = readFileSync(join(repository, `fixtures/agents/${name}.jsonl`), 'utf8')
  for (const line of lines.trim().split('\n')) reader.see(JSON.parse(line))
  const [action] = actionsOf(transcript)
  expect(action).toMatchObject({ ...effect, failed: false, output: expect.any(String) })
})

test('takes a command agent’s own start for no action of its', () => {
  const transcript = [{ type: 'command', run: 'agent', code: 1, stdout: 'a', stderr: 'b' }]
  expect(knownActions(transcript, null)).toBeNull()
  expect(knownActions(transcript, 1)).toMatchObject([{ run: 'agent', output: 'ab', failed: true }])
})
