import { stripVTControlCharacters } from 'node:util'
import stringWidth from 'string-width'
import { expect, onTestFinished, test, vi } from 'vitest'
import { formatSummary } from '../../reporters/index.ts'
import { ProgressDisplay } from '../../reporters/terminal/progress.ts'
import { Pace } from '../../src/engine/dispatch/pace.ts'
import { screenOf } from '../../src/vitest/plugin/screen.ts'
import { storedArm as arm, some, summarize, trial } from '../support/figures.ts'

const summary = (arms, look = {}, comparisons = []) =>
  formatSummary(
    { complete: true, experiments: [summarize(arms, comparisons)] },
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

     arm           infra errors  time: all/completed  tokens in/out
     polite        1             143 s / 143 s        1.22M/140K
     ぶっきらぼう  0             167 s / 143 s        ≥1.22M/≥140K

     arm           cost    per success
     polite        $5.00   $0.25
     ぶっきらぼう  ≥$5.00  ≥$0.29

     ! polite: attempts left out of the rates: 1 provider_error. Main cause: 429
       Too Many Requests
     ! ぶっきらぼう: tokens and cost are lower bounds: in 3 trials, a model call's
       usage is not fully known.

     Ranges are 95% Wilson intervals. Time is the agent’s mean. Tokens and cost are
     totals, reused trials included. --reporter=verbose shows more.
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

test('puts the verdict, and what would settle it, under the table', () => {
  const printed = summary(tone('polite', 'blunt'), { columns: 100 }, [
    ['polite', 'blunt', { on: 'completed' }],
  ])
  expect(printed).toContain(`
 ? polite vs blunt, completed: +15 points (95% CI -4 to +36), p = 0.23. Inconclusive.
   Telling 100% from 85% takes about 52 trials an arm.
`)
})

test('shows the spread of a measure that is compared, and of all when verbose', () => {
  const arms = tone('a', 'b')
  const compared = summary(arms, { columns: 160 }, [['a', 'b', { on: 'agentMs' }]])
  expect(compared).toMatch(/agentMs +mean: all\/completed +95% CI +SD +median\n/)
  expect(compared).toMatch(/ b +167 s \/ 143 s +140 s–193 s \/ 143 s–143 s +58 s \/ 0 ms +143 s/)
  expect(compared).not.toMatch(/costUsd|pass@/)
  const verbose = summary(arms, { columns: 160, verbose: true })
  expect(verbose).toMatch(/costUsd +mean.*\n a +\$0.25 /)
  expect(verbose).toMatch(/pass@2 +pass\^2 .*\n.*\n b +98% +72% /)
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
  expect(printed).toMatch(/blind .* unknown +unknown +–\n/)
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
