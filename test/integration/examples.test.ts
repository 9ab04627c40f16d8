// The parts in docs/examples, used from outside the package as a user would.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { repository } from '../support/folders.ts'
import { config, experiment, project } from '../support/project.ts'

const EXAMPLES = Object.fromEntries(
  ['agent.ts', 'sandbox.ts', 'scorer.ts'].map((name) => [
    name,
    readFileSync(join(repository, 'docs/examples', name), 'utf8'),
  ]),
)

test('runs a user’s agent in a user’s sandbox, and gates on a user’s scorer', async () => {
  const p = project({
    ...EXAMPLES,
    'a.exp.ts': experiment(`const tidy = scorer('scorer.ts')
      const setup = { task, n: 2, prompt: 'Write 42.', sandbox: { module: 'sandbox.ts' }, scorers: [tidy] }
      rate('wroteAnswer', ({ actions }) => actions && actions.some((one) => one.paths?.includes('answer.txt')))
      const own = trial('own', { ...setup, agent: custom('agent.ts') })
      const messy = trial('messy', { ...setup, agent: command({ run: 'printf "a\\\\nTODO\\\\n" > b' }) })
      compare(own, messy, { on: tidy.value('addedLines') })
      gate('tidy', () => expect(own).toHaveRate(tidy.value('noTodo'), { atLeast: 1 }))
      gate('messy', () => expect(messy).toHaveRate('noTodo', { atLeast: 1 }))`),
  })
  const { run, arms, said } = await p.run({ code: 1 })
  const [{ gates, comparisons }] = run.experiments
  expect(gates.map(({ status }) => status)).toEqual(['passed', 'failed'])
  expect(comparisons).toMatchObject([{ on: 'addedLines', difference: -1 }])
  expect(arms.own.rates).toMatchObject({ succeeded: { count: 2 }, wroteAnswer: { count: 2 } })
  expect(arms.messy.rates.wroteAnswer.n).toBe(0)
  expect(said).toMatch(/checks .*noTodo/)
  expect((await p.trials(['show', arms.messy.trials[0].id])).said).toMatch(
    /addedLines: 2 .*b:2:TODO/,
  )
  expect((await p.trials(['export', '--format', 'csv'])).stdout).toContain('scores.addedLines')
  const probed = await p.trials(['probe', '[ "$(nice)" -ge 10 ]', '--json'])
  expect(JSON.parse(probed.stdout).arms.map(({ passed }) => passed.count)).toEqual([2, 2])
})

test('passes the examples on the contracts, and fails parts that break them', async () => {
  const p = project({
    ...EXAMPLES,
    'vitest.config.ts': config({}, `{ test: { name: 'unit' } },`),
    'leaky.ts': EXAMPLES['sandbox.ts']
      .replace('{ PATH: process.env.PATH }', 'process.env')
      .replace('isolated: false', 'isolated: true'),
    'careless.ts': EXAMPLES['scorer.ts'].replace(/ +if \(diff === null\).*/, ''),
    'parts.test.ts': `import { testSandbox, testScorer } from 'vitest-trials/testing'
      for (const module of ['sandbox.ts', 'leaky.ts']) testSandbox({ module })
      for (const path of ['scorer.ts', 'careless.ts']) testScorer(path)`,
  })
  await p.vitest(['run', '--project', 'unit', '--reporter=json', '--outputFile=r.json']).done
  const results = JSON.parse(p.read('r.json')).testResults[0].assertionResults
  const named = (wanted) =>
    results.filter(({ status }) => status === wanted).map(({ fullName }) => fullName)
  // Whether the leaky one has a route out depends on the machine.
  expect(named('failed').filter((name) => !name.includes('network'))).toEqual([
    'the sandbox leaky.ts gives a command none of the host’s variables',
    'the sandbox leaky.ts hides the project, with its hidden tests',
    'the sandbox leaky.ts keeps nothing of an earlier sandbox',
    'the scorer careless.ts scores a workspace that could not be kept',
  ])
  expect(named('passed').filter((name) => /^the \w+ (sandbox|scorer)\.ts/.test(name))).toHaveLength(
    11,
  )
})

test('skips a gate and a comparison on a scorer whose arm is not selected', async () => {
  const p = project({
    ...EXAMPLES,
    'a.exp.ts': experiment(`const plain = trial('wanted', { task, n: 1, agent: idle() })
      const scored = trial('other', { task, n: 1, agent: idle(), scorers: [scorer('scorer.ts')] })
      compare(scored, plain, { on: 'addedLines' })
      gate('wanted too', () => expect(scored).toHaveRate('noTodo', { atLeast: 1 }))`),
  })
  const { run } = await p.run({ args: ['-t', 'wanted'] })
  expect(run.experiments[0]).toMatchObject({
    comparisons: [],
    gates: [{ status: 'not_evaluated' }],
  })
})
