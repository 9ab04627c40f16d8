import { stripVTControlCharacters } from 'node:util'
import stringWidth from 'string-width'
import { expect, onTestFinished, test, vi } from 'vitest'
import { formatSummary } from '../../reporters/index.ts'
import { ProgressDisplay } from '../../reporters/progress.ts'
import { Pace } from '../../src/engine/progress.ts'
import { screenOf } from '../../src/plugin/screen.ts'
import { NOTHING_KNOWN } from '../../src/record.ts'
import { summarizeRun } from '../../src/summary/summary.ts'

const trial = (changes) => ({
  figures: {
    ...NOTHING_KNOWN,
    task: 'tasks/orders',
    termination: 'completed',
    testsPassed: true,
    tests: { passed: 24, total: 24 },
    claim: null,
    agentMs: 143_000,
    inputTokens: 61_000,
    outputTokens: 7000,
    costUsd: 0.25,
    discarded: [],
    ...changes,
  },
})
const arm = (name, trials) => ({
  name,
  agent: 'builtin anthropic/claude-sonnet-4-6',
  sandbox: 'local',
  isolated: true,
  notes: [],
  tasks: [{ name: 'tasks/orders', n: 20 }],
  trials,
})
const some = (count, changes) => Array(count).fill(trial(changes))
const summary = (arms, look = {}) =>
  formatSummary(
    summarizeRun({ complete: true, experiments: [{ name: 'tone', seed: 7, gates: [], arms }] }),
    { columns: 80, color: false, ...look },
  )

const tone = (first, second) => [
  arm(first, [
    ...some(19),
    trial({ discarded: [{ termination: 'provider_error', message: '429 Too Many Requests' }] }),
  ]),
  arm(second, [
    ...some(17),
    ...some(3, { termination: 'timeout', agentMs: 300_000, spendIncomplete: true }),
  ]),
]

test('prints each arm’s figures at 80 columns', () => {
  expect(`\n${summary(tone('polite', 'ぶっきらぼう'))}`).toMatchInlineSnapshot(`
    "
     tone · orders · local · builtin anthropic/claude-sonnet-4-6
     40 trials, 0 reused · seed 7

     arm           completed  95% CI   timeouts  all tests pass   hidden tests
     polite        20/20      84–100%  0         20/20 (84–100%)  480/480
     ぶっきらぼう  17/20      64–95%   3         20/20 (84–100%)  480/480

     arm           infra errors  time: all/completed  tokens in/out  cost
     polite        1             143 s / 143 s        1.22M/140K     $5.00
     ぶっきらぼう  0             167 s / 143 s        ≥1.22M/≥140K   ≥$5.00

     ! polite: attempts left out of the rates: 1 provider_error. Main cause: 429
       Too Many Requests
     ! ぶっきらぼう: tokens and cost are lower bounds: in 3 trials, a model call's
       usage is not fully known.

     Ranges are 95% Wilson intervals. Time is the agent’s mean. Tokens and cost are
     totals, reused trials included.
    "
  `)
})

test('prints one table where there is room', () => {
  expect(summary(tone('a', 'b'), { columns: 160 }).match(/^ arm /gm)).toHaveLength(1)
})

test.for([60, 80, 120])('keeps long Japanese names whole within %i columns', (columns) => {
  const name = '背景と例外をすべて丁寧に書き下した仕様書を渡す条件その一'
  const lines = summary(tone(name, 'b'), { columns }).split('\n')
  expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThanOrEqual(columns)
  expect(lines.join('').replace(/[^\p{Lo}]/gu, '')).toContain(name)
})

test('says when only some arms reuse earlier trials', () => {
  const old = arm('old', some(20, { reused: true }))
  expect(summary([old, arm('new', some(20))])).toContain(
    'Only some arms reuse earlier trials (old)',
  )
  expect(summary([old, old])).not.toContain('Only some')
})

test('adds colour and nothing else', () => {
  const coloured = summary(tone('a', 'b'), { color: true })
  expect(coloured).toContain('\x1b[')
  expect(stripVTControlCharacters(coloured)).toBe(summary(tone('a', 'b')))
})

test('lets no name steer the terminal', () => {
  const printed = summary(tone('\x1b]0;title\x07\x1b[2Ja\rb\u202E', 'c\nd'))
  expect(printed.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202E]/u)
  expect(printed).toContain(' a b ')
})

test('prints no 0 for what is unknown, or for a small cost', () => {
  const unknown = { inputTokens: null, outputTokens: null, costUsd: null }
  const printed = summary([
    arm('blind', some(20, { ...unknown, tests: null, testsPassed: null })),
    arm('cheap', some(20, { costUsd: 0.00001 })),
    arm('none', []),
  ])
  expect(printed).toMatch(/blind +20\/20 +84–100% +0 +– +–\n/)
  expect(printed).toMatch(/blind .* unknown +unknown\n/)
  expect(printed).toContain('$0.0002')
  expect(printed).toMatch(/none +no data +– +– +– +–\n/)
})

test.for([
  [{}, true, { live: true, color: true }],
  [{ NO_COLOR: '1' }, true, { live: true, color: false }],
  [{ CI: 'true' }, true, { live: false, color: true }],
  [{}, false, { live: false, color: false }],
])('with %o and isTTY %s, draws as it should', ([env, isTTY, expected]) => {
  for (const name of ['NO_COLOR', 'FORCE_COLOR', 'CI', 'TERM']) vi.stubEnv(name, env[name])
  onTestFinished(() => void vi.unstubAllEnvs())
  const vitest = { config: { reporters: [] }, logger: { outputStream: { isTTY } } }
  expect(screenOf(vitest)).toMatchObject(expected)
})

function display(live) {
  const printed = []
  const print = (text) => printed.push(text)
  return { printed, progress: new ProgressDisplay({ live, print, columns: 80, color: false }) }
}
const position = { arm: 'blunt', task: null, number: 4, done: 6, total: 40, leftMs: 5_100_000 }
const counted = {
  type: 'counted',
  ending: { termination: 'timeout', agentMs: 300_000 },
  tests: { passed: 5, total: 24 },
}

test('redraws one live line with the state and the time left', () => {
  vi.useFakeTimers()
  onTestFinished(() => void vi.useRealTimers())
  const { printed, progress } = display(true)
  progress.show({ type: 'state', state: 'agent_running', ...position })
  vi.advanceTimersByTime(60_000)
  expect(printed[0]).toBe(' [7/40] blunt #4 · agent running · ~85 min left')
  expect(printed.at(-1)).toBe('\x1b[1A\x1b[2K [7/40] blunt #4 · agent running 60 s · ~84 min left')
  progress.clear()
  expect(vi.getTimerCount()).toBe(0)
})

test('prints a plain line for each trial without a terminal', () => {
  const { printed, progress } = display(false)
  progress.show({ type: 'state', state: 'agent_running', ...position })
  progress.show({ ...counted, ...position })
  progress.clear()
  expect(printed).toEqual([' [6/40] blunt #4: timeout, 300 s, 5/24 tests, ~85 min left'])
})

test('estimates the time left from each arm’s own pace', () => {
  const pace = new Pace()
  pace.expect('slow', 2)
  pace.expect('quick', 10)
  expect(pace.leftMs).toBeNull()
  pace.observe('slow', 100)
  expect(pace.leftMs).toBe(1200)
  pace.observe('quick', 1)
  expect(pace.leftMs).toBe(210)
})
