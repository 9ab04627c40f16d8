import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { actionsOf } from '../../../src/data/actions.ts'
import { ClaudeReader } from '../../../src/parts/agent/cli/claude.ts'
import { CodexReader } from '../../../src/parts/agent/cli/codex.ts'
import { TranscriptWriter } from '../../../src/parts/agent/cli/events.ts'
import { withBlame } from '../../../src/parts/agent/openclaw/blame.ts'
import { openclawCli } from '../../../src/parts/agent/openclaw/openclaw.ts'
import { readReply } from '../../../src/parts/agent/openclaw/reply.ts'
import { Transcript } from '../../../src/parts/agent/openclaw/transcript.ts'
import { Wandering } from '../../../src/parts/agent/wandering.ts'
import { repository } from '../../support/folders.ts'
import { nothingToLoad, ONE_MESSAGE } from '../../support/launch.ts'

const captured = (name) => readFileSync(join(repository, 'fixtures/agents', name), 'utf8')

function feed(name, make) {
  const [events, totals] = [[], {}]
  const reader = make({
    record: (event) => events.push(event),
    report: (more) => Object.assign(totals, more),
  })
  for (const line of captured(name).trim().split('\n')) reader.see(JSON.parse(line))
  return { reader, totals, events, types: events.map(({ type }) => type) }
}

const UNAPPROVED = '`codex exec` runs non-interactively and immediately rejects approval requests'

test.for([
  ['claude-success', undefined, 2],
  ['claude-401', 'agent_error', 0],
  ['claude-max-turns', 'max_iterations', 2],
  ['claude-max-budget', 'max_cost', 2],
  ['claude-permission-denied', 'agent_error', 2],
  ['claude-refusal', 'agent_error', 0],
  ['claude-truncated', 'max_tokens', 0],
  ['codex-success', undefined, 2],
  ['codex-unknown-model', undefined, 2],
  ['codex-500', 'agent_error', 0],
  ['codex-server-down', 'agent_error', 0],
  ['codex-truncated', 'max_tokens', 0],
  ['codex-default-sandbox', 'agent_error', 0, UNAPPROVED],
])('reads %s as %s, whatever the exit code', ([name, termination, toolCalls, stderr = '']) => {
  const Reader = name.startsWith('claude') ? ClaudeReader : CodexReader
  const { reader, totals } = feed(`${name}.jsonl`, (log) => new Reader(log))
  const outcome = reader.outcome({ code: 0, stderr })
  expect(outcome.termination).toBe(termination)
  expect(outcome.reply ?? 'Done.').toBe('Done.')
  expect(totals).toEqual({ toolCalls, invocations: 1 })
})

test.for([
  ['9.6-local-ok.stdout.json', undefined, 6000],
  ['9.6-gateway-ok.stdout.json', undefined, 6000],
  ['9.6-gateway-command-fails.stdout.json', undefined, 6000],
  ['9.6-local-timeout.stdout.json', 'timeout', 1000],
  ['9.6-gateway-timeout.stdout.json', 'timeout', 1000],
  ['9.6-gateway-401.stdout.json', 'provider_error'],
  ['9.6-gateway-429.stdout.json', 'provider_error'],
  ['9.6-gateway-500.stdout.json', 'provider_error'],
  ['9.6-gateway-key-cooldown.stdout.json', 'provider_error'],
  ['7.1-gateway-ok.stdout.json', undefined, 6000],
  ['7.1-gateway-down-fallback.stdout.json', undefined, 1000],
  ['7.1-gateway-timeout.stdout.json', 'timeout', 1000],
  ['7.1-gateway-incomplete-turn.stdout.json', 'agent_error', 1000],
  ['7.1-gateway-401.stderr.txt', 'provider_error'],
  ['7.1-gateway-500.stderr.txt', 'provider_error'],
])('reads OpenClaw’s %s as %s', ([name, termination, inputTokens]) => {
  const stream = name.split('.').at(-2)
  const reply = readReply({
    code: 0,
    stdout: '',
    stderr: '',
    [stream]: captured(`openclaw/${name}`),
  })
  expect([reply.ending.termination, reply.usage?.inputTokens]).toEqual([termination, inputTokens])
  expect(reply.unreachable).toBe(false)
})

test('tells that OpenClaw’s gateway is down, and counts one run for three model calls', () => {
  const read = (stdout, stderr = '') =>
    readReply({ code: 1, stdout: captured(`openclaw/${stdout}`), stderr })
  expect(read('9.6-gateway-down.stdout.json').unreachable).toBe(true)
  const local = read('9.6-local-ok.stdout.json', captured('openclaw/9.6-local-ok.stderr.txt'))
  expect([local.runIds.length, local.iterations]).toEqual([1, 3])
})

test('reads a status that an older OpenClaw passes on bare', () => {
  const stderr = 'GatewayClientRequestError: FailoverError: 403 Forbidden'
  expect(readReply({ code: 1, stdout: '', stderr }).ending.termination).toBe('provider_error')
})

test.for([
  ['2026-01-01T00:00:04Z', 'provider_error'],
  ['2026-01-01T00:00:06Z', 'timeout'],
])('takes a timeout after a retry and an answer at %s for a %s', ([answer, termination]) => {
  const log = `2026-01-01T00:00:05.000+00:00 [agent/embedded] transient same-model retry 1/8 for a/b reason=rate_limit: delayMs=9`
  const ending = withBlame({ termination: 'timeout' }, { answeredAt: Date.parse(answer) }, log)
  expect(ending.termination).toBe(termination)
})

test('takes no words of the model for a provider’s failure', () => {
  const stdout = JSON.stringify({ payloads: [{ text: 'HTTP 500' }], meta: { stopReason: 'error' } })
  expect(readReply({ code: 1, stdout, stderr: '' }).ending.termination).toBe('agent_error')
})

test.for(['7.1-session.jsonl', '9.6-transcript_events.jsonl'])(
  'reads the transcript %s',
  (name) => {
    const { reader, types } = feed(
      `openclaw/${name}`,
      (log) => new Transcript(new TranscriptWriter(log)),
    )
    expect(types.slice(0, 5)).toEqual([
      'tool_call',
      'tool_result',
      'tool_call',
      'tool_result',
      'message',
    ])
    expect(reader.calls.slice(0, 3).map(({ inputTokens }) => inputTokens)).toEqual([
      1000, 2000, 3000,
    ])
  },
)

test.for([
  [['pytest: FAILED test_a', 'edit', 'pytest: FAILED test_a', 'sed -i s/a/b/ a.py: '], 2],
  [['pytest: FAILED test_a', 'pytest: FAILED test_a', 'edit', 'edit'], 1],
  [['pytest: FAILED test_a', 'cat a.py 2>&1 >/dev/null: '], 0],
  [['edit', 'pytest: 3 passed, none FAILED', 'edit'], 0],
])('counts the fix cycles in %j', ([actions, count]) => {
  const cycles = new Wandering()
  for (const [id, action] of actions.entries()) {
    const [command, output] = action.split(': ')
    const call =
      output === undefined ? { name: 'Edit', input: {} } : { name: 'Bash', input: { command } }
    cycles.see({ type: 'tool_call', id, ...call })
    cycles.see({ type: 'tool_result', id, output: output ?? '', failed: false })
  }
  expect(cycles.totals.fixCycles).toBe(count)
})

test.for([
  'response truncated: upstream read error',
  'response truncated: chunk idle timeout exceeded',
  'LLM request timed out.',
  'The AI service is temporarily rate-limited. Please try again in a moment.',
  'LLM request failed: network connection was interrupted.',
  'The AI service returned an internal error. Please try again in a moment.',
  'LLM request failed: DNS lookup for the provider endpoint failed.',
  'LLM request failed: provider reported a network error.',
])('blames the provider for a failed turn whose transcript says: %s', (failure) => {
  const ending = { termination: 'agent_error', detail: 'LLM request failed.' }
  expect(withBlame(ending, { failure, answeredAt: 0 }, '').termination).toBe('provider_error')
})

test('reads the command and the exit code inside a wrapped call', () => {
  const { reader, events } = feed(
    'openclaw/7.1-wrapped-session.jsonl',
    (log) => new Transcript(new TranscriptWriter(log)),
  )
  expect(reader.calls).toHaveLength(2)
  expect(actionsOf(events)).toMatchObject([
    {
      type: 'command',
      run: expect.stringContaining('exit 3'),
      output: expect.stringMatching(/^not ok 1/),
      failed: true,
    },
    { type: 'edit', paths: ['b.txt'], failed: false },
  ])
})

test('scores no turn in NemoClaw whose model was offered no tools', async () => {
  const meta = { systemPromptReport: { tools: { entries: [] } } }
  const stdout = JSON.stringify({
    status: 'ok',
    result: { payloads: [{ text: 'I can not.' }], meta },
  })
  const sandbox = { exec: async () => ({ code: 0, stdout, stderr: '' }) }
  const loading = await nothingToLoad(openclawCli, sandbox)
  const agent = await openclawCli.open({ sandbox, sandboxes: {}, argv: ['it'], args: [], loading })
  const context = ONE_MESSAGE
  const ending = await agent.run(context)
  expect(agent.stands(ending)).toBe(false)
  await expect(agent.conclude(ending, context)).rejects.toThrow('NemoClaw gave the agent no tools')
})
