import { expect, test } from 'vitest'
import { KINDS, PICKS, tsv } from '../support/answers.ts'
import { experiment, field, project } from '../support/project.ts'
import { startProvider } from '../support/providers.ts'

test('applies each merge to the same stored answers, and pays a summarizing model once', async () => {
  await using server = await startProvider('openai', [{ text: tsv(['D1', 'S1', 'Z9']) }])
  const files = Object.fromEntries(PICKS.map((ids, index) => [`${index + 1}`, tsv(ids)]))
  const p = project(
    {
      'kinds.json': JSON.stringify(KINDS),
      'a.exp.ts':
        experiment(`const setup = { prompt: 'Pick three.', files: ${JSON.stringify(files)}, n: 12 }
        const a = trial('a', { ...setup, answer: 'PICK.tsv', agent: command({ run: 'cp $TRIAL_NUMBER PICK.tsv' }) })
        const b = trial('b', { ...setup, n: 2, viewpoints: ['One.', 'Two, severe.'], agent: command({ run: 'cat $TRIAL_NUMBER; head -n 1' }) })
        const last = ({ items }) => [items.at(-1).id]
        const counted = tally(a, { kinds: 'kinds.json', merge: ['majority', last, { model: '${server.model}' }] })
        gate('drops', () => expect(counted).toKeepKinds({ share: 0.5, merge: 'majority' }))
        gate('inside', () => expect(tally(b, { kinds: 'kinds.json', k: 1 }).result.answers).toBe(2))`),
    },
    server.env,
  )
  const { run, arms, said } = await p.run({ code: 1 })
  const [{ tallies, gates }] = run.experiments
  expect(field(arms.a, 'answer')).toEqual(PICKS.map(tsv))
  expect(tallies[0].merges.map(({ kept }) => kept.map(({ id }) => id))).toEqual([
    ['S1', 'S2', 'S3'],
    ['T1'],
    ['D1', 'S1'],
  ])
  expect(said).toContain(
    'majority keeps S1 (secret, 9 votes), S2 (secret, 7 votes) and S3 (secret, 7 votes). It drops deletion (picked in 6 of 12 answers)',
  )
  expect(gates.map(({ status }) => status)).toEqual(['failed', 'passed'])
  expect(field(arms.b, 'prompt')).toEqual(['One.\n\nPick three.', 'Two, severe.\n\nPick three.'])
  expect(tallies[1].validity.slice(0, 2)).toMatchObject([
    { status: 'passed' },
    { status: 'failed', message: expect.stringContaining('"severe"') },
  ])
  expect(tallies[1].ignored.map(({ text }) => text)).toEqual(['One.', 'Two, severe.'])
  expect(JSON.stringify(server.requests)).not.toMatch(/secret|deletion/)

  expect((await p.run({ code: 1 })).run.experiments[0].tallies[0].merges[2].kept).toHaveLength(2)
  expect(server.requests).toHaveLength(1)
})

test('refuses a stale kind map and a forbidden word before any trial', async () => {
  const study = (seed, more) =>
    experiment(`const a = trial('a', { ...findings({ seed: 1 }).arm, agent: idle(), ${more} })
      tally(a, { kinds: findings({ seed: ${seed} }).kinds })`)
  const p = project({
    'a.exp.ts': study(2, ''),
    'b.exp.ts': study(1, "prompt: 'The most serious.'"),
  })
  const { code, said } = await p.bench()
  expect(code).toBe(1)
  expect(said).toContain('has a kind map of other material')
  expect(said).toContain('says "serious", which steers the picks')
  expect(said).not.toContain('to run')
})

test('tallies files that a spreadsheet has saved', async () => {
  const csv = (ids) => `\uFEFFid,reason\r\n${ids.map((id) => `${id},"Yes, this"\r\n`).join('')}\r\n`
  const answers = Object.fromEntries(PICKS.map((ids, index) => [`答え ${index}.csv`, csv(ids)]))
  answers['答え 0.csv'] += 'Q1,What?\r\n'
  const p = project({
    ...answers,
    'kinds.tsv': Object.entries(KINDS)
      .map((row) => row.join('\t'))
      .join('\n'),
  })
  const { code, said } = await p.trials([
    'tally',
    'kinds.tsv',
    ...Object.keys(answers),
    '--keep',
    '6',
  ])
  expect(code).toBe(1)
  expect(said).toMatch(/secret 12\/12 \(76–100%\) S1 9, S2 7, S3 7.* deletion 6\/12 \(25–75%\)/)
  expect(said).toContain('13 lines ignored: 12 header, 1 unknown id')
  expect(said).toContain('答え 0.csv:6 (unknown id): Q1,What?')
})
