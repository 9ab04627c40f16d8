// What agents and models write. None of it may throw, since that would lose a paid trial.

import fc from 'fast-check'
import { expect, test } from 'vitest'
import { picksIn } from '../../../src/analysis/tally/picks.ts'
import { rowsOf } from '../../../src/analysis/tally/rows.ts'
import { treeOf } from '../../../src/base/files/tree.ts'
import { filesOf } from '../../../src/base/files/view.ts'
import { narrate } from '../../../src/parts/agent/builtin/narrate.ts'
import { intentOf } from '../../../src/parts/agent/builtin/shell.ts'
import { sitesIn } from '../../../src/parts/agent/builtin/sites.ts'
import { Wandering } from '../../../src/parts/agent/wandering.ts'
import { parseReport } from '../../../src/parts/grader/formats.ts'
import { auditTests } from '../../../src/parts/harness/tests.ts'
import { readClaim } from '../../../src/parts/prompt/claim.ts'
import { RewriteFault, specFrom } from '../../../src/parts/prompt/reply.ts'
import { LANGUAGES } from '../../../src/parts/prompt/rules/rules.ts'
import { styleOf } from '../../../src/parts/prompt/styles.ts'
import { protect } from '../../../src/parts/prompt/terms.ts'
import { damaged, orRefused, seeded, textOf } from '../../support/fuzz.ts'

test('a claim rests on the first line alone, and "not done" is never taken for done', () => {
  const reply = textOf('done|not |完了|未|**|#|:|Status|?|<think>|</think>|[x]|~~|\r'.split('|'))
  const property = fc.property(reply, (text) => {
    expect([null, 'done', 'not_done']).toContain(readClaim(text))
    expect(readClaim(`Done.\n${text}`)).toBe('done')
    expect(readClaim(`Not done${text}`)).not.toBe('done')
  })
  fc.assert(property, seeded())
})

test('every line of an answer is a pick of a known id, or is shown as ignored', () => {
  const answer = textOf('F1|f2|Ｆ１|F9|id|\t|,|;|"|""|why|\r\n|\uFEFF|sep=,|__proto__'.split('|'))
  const property = fc.property(answer, (text) => {
    const { picks, ignored } = picksIn(text, ['F1', 'F2'])
    expect(['', 'F1', 'F2', 'F1,F2', 'F2,F1']).toContain(String(picks.map(({ id }) => id)))
    expect(picks.length + ignored.length).toBe(rowsOf(text).length)
  })
  fc.assert(property, seeded())
})

test.for([
  'TAP version 14\n# Subtest: s\n    not ok 1 - bad\n      ---\n      message: no\n      ...\n    1..1\nnot ok 1 - s\nok 2 - good\nok 3 # SKIP\n1..3\n',
  '<testsuites><testsuite name="s"><testcase name="bad"><failure message="a &amp; b"/></testcase><testcase name="good"/></testsuite></testsuites>',
])('a damaged test report gives named results or none: %#', (report) => {
  const result = {
    name: expect.any(String),
    status: expect.stringMatching(/^(passed|failed|skipped)$/),
  }
  const property = fc.property(damaged(report), (bytes) => {
    for (const one of parseReport(String(bytes)) ?? []) expect(one).toMatchObject(result)
  })
  fc.assert(property, seeded())
})

const shellLine = textOf(
  'a,echo x,grep,||,&&,|,;,&,(,),{ ,},if ,then ,fi,for i in 1;,do ,done,case x in,esac,$(,`,",\',<<E,>f,#,!,\\,f(),[[,]],time ,coproc '.split(
    ',',
  ),
)

test('the commands that are watched in a shell line lie within it, in order', () => {
  const property = fc.property(shellLine, (line) => {
    const edges = [0, ...sitesIn(line).flatMap(({ pos, end }) => [pos, end]), line.length]
    expect(edges).toEqual(edges.toSorted((a, b) => a - b))
    expect(intentOf({ command: line }) ?? '').not.toContain('\n')
  })
  fc.assert(property, seeded(2000))
})

test('any output is narrated with its exit code, and counted as one call', async () => {
  const printed = textOf(
    "sh: |x: not found|No module named '|EADDRINUSE|:8080|EACCES|not ok 1 - |FAILED a::b|\x1b[31m".split(
      '|',
    ),
  )
  const property = fc.asyncProperty(shellLine, printed, async (command, stdout) => {
    const exit = { code: 2, stdout, stderr: '', truncated: false }
    const report = { ...exit, command, status: 'failed', masked: [] }
    expect((await narrate(report, async () => exit)).summary).toContain('exit code 2')
    const wandering = new Wandering()
    wandering.see({ ...exit, type: 'command', run: command })
    expect(wandering.totals).toMatchObject({ toolCalls: 1, failedCalls: 1, repeatedCalls: 0 })
  })
  await fc.assert(property, seeded())
})

test('a test file that was left as it was is never reported', () => {
  const source = textOf("def test_a|test('|',|it.skip(|assert |True| or |expect(|#".split('|'))
  const property = fc.property(source, (text) => {
    const files = filesOf(treeOf({ 'test_a.py': text }))
    expect(auditTests({ before: files, after: files, transcript: [] })).toEqual([])
  })
  fc.assert(property, seeded())
})

test('a rewrite is refused, or has every term and no placeholder', async () => {
  const draft = { ...protect('Call `ship()` on order_id.'), language: LANGUAGES.en, required: [] }
  const noise = textOf('⟦1⟧|⟦2:order_id⟧|⟦0⟧|⟦3⟧|⟦|⟧|`|```|</think>|please'.split('|'))
  const reply = fc.oneof(noise, damaged('Please call ⟦1:ship()⟧ on ⟦2⟧.').map(String))
  let accepted = 0
  const property = fc.asyncProperty(reply, async (text) => {
    const spec = await orRefused(RewriteFault, () =>
      specFrom({ text, stop: 'end' }, styleOf('polite-tone'), draft, []),
    )
    if (spec === undefined) return
    accepted++
    for (const term of ['ship()', 'order_id']) expect(spec).toContain(term)
    expect(spec).not.toMatch(/[⟦⟧]/)
  })
  await fc.assert(property, seeded())
  expect(accepted).toBeGreaterThan(20)
})
