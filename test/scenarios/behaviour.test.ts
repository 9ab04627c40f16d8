import { expect, test } from 'vitest'
import { experiment, project, SOLVE } from '../support/project.ts'
import { startProvider } from '../support/providers.ts'

const script = (command) =>
  JSON.stringify({
    cases: [{ turns: [{ calls: [{ tool: 'shell', command }] }, { say: 'One.' }, { say: 'Two.' }] }],
  })

const ARMS = `
const a = trial('a', { task, n: 6, agent: builtin({ model: scripted('a.json') }), turns: ['More.'] })
const b = trial('b', { task, n: 6, agent: builtin({ model: scripted('b.json') }) })
const c = trial('c', { task, n: 2, agent: command({ run: 'sh -n /dev/null' }) })`

test('gates and compares what stored trials did, and passes no gate on what is unknown', async () => {
  const p = project({
    'a.json': script(`${SOLVE}; sh -n notes.txt`),
    'b.json': script('echo "sh -n" | tee -a notes.txt'),
    'a.exp.ts': experiment(ARMS),
  })
  await p.run()
  p.write({
    'a.exp.ts': experiment(`${ARMS}
compare(a, b, { on: ran('sh -n') })
gate('inline', () => {
  expect(a).toHaveRate(usedTool('shell'), { atLeast: 1 })
  expect(a).toBeat(b, edited('notes.txt', { better: 'lower' }))
  expect(a).toHaveMean(linesChanged, { atMost: 1 })
  expect(a).toMatchBaseline(ran(/^sh/))
})
gate('records', () => {
  expect(a.trials[0]).toMatchObject({ changedFiles: ['answer.txt'], replies: ['One.', 'Two.'] })
  expect(b.trials[0]).toMatchObject({ commands: ['echo "sh -n" | tee -a notes.txt'], replies: ['One.'] })
})
gate('unknown', () => expect(c).toHaveRate(ran('sh -n'), { atMost: 0.5 }))`),
  })
  const { run, arms, said } = await p.run({ code: 1 })
  expect(Object.values(arms).map(({ reused }) => reused)).toEqual([6, 6, 2])
  expect(run.experiments[0].gates.map(({ status }) => status)).toEqual([
    'passed',
    'passed',
    'failed',
  ])
  expect(run.experiments[0].comparisons).toMatchObject([{ on: 'ran(sh -n)', difference: 1 }])
  expect(arms.b.measures.linesChanged.all.mean).toBe(1)
  expect(said).toContain('has no data on ran(sh -n). Its agent does not tell what it did')
})

test('marks a judged rate as an opinion, and passes no gate while a verdict is missing', async () => {
  const pass = { text: '{"reason": "Neat.", "verdict": "pass"}' }
  let muddled = false
  await using provider = await startProvider('openai', (body) => {
    if (muddled || !JSON.stringify(body).includes('+42')) return pass
    muddled = true
    return { text: 'Hm.' }
  })
  const study = (rubric, scorers = '[tidy]') =>
    experiment(`
const tidy = judge('tidy', { model: '${provider.model}', rubric: '${rubric}' })
const own = measure('linesChanged', () => 7)
const a = trial('a', { task, n: 6, agent: reference(), scorers: ${scorers} })
compare(a, trial('b', { task, n: 2, agent: idle(), scorers: ${scorers} }), { on: tidy })
gate('tidy', () => expect([a]).toHaveRate(tidy, { atLeast: 0.4 }))
gate('own', () => expect(a).toHaveMean(own, { atLeast: 7 }))
gate('steady', () => expect(a).toMatchBaseline(tidy))`)
  const p = project({ 'a.exp.ts': study('Tidy.', '[]') }, provider.env)
  expect((await p.bench()).said).toContain(
    'A judge gives its rate only where an arm lists it in scorers.',
  )

  p.write({ 'a.exp.ts': study('Tidy.') })
  const first = await p.run({ code: 1 })
  expect(first.said).toMatch(
    /tidy \(judged\).*"tidy" is a model's opinion, that of openai\/gpt-4.1\. Judging cost/,
  )
  expect(first.said).toContain('gave no verdict on 1 of 8 trials')
  expect(first.said).toContain('has no tidy for 1 of its 6 trials, so a rate would mislead')

  const { arms } = await p.run()
  expect(provider.requests).toHaveLength(9)
  expect((await p.trials(['show', arms.a.trials[0].id])).said).toMatch(/tidy: pass.*Neat\./)

  p.write({ 'a.exp.ts': study('Neat.') })
  expect((await p.bench([], { CI: 'true' })).said).toMatch(/has no tidy by judge \w{8}/)
  p.write({ 'a.exp.ts': study('Neat.').replace(/^gate\('steady.*/m, '') })
  expect((await p.trials(['plan'])).said).toContain('Judging the stored trials costs money too')
})
