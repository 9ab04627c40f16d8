import { expect, test } from 'vitest'
import { completing, drawsOf, suiteFiles } from '../support/draws.ts'
import { eventually, experiment, project } from '../support/project.ts'

const arm = (name, pattern, more = '') =>
  `const ${name} = trial('${name}', { task: 'suite/*', agent: command({ run: '${completing(pattern)}' }), ${more} })`
const COMPARE = "compare(a, b, { on: 'completed', stopEarly: { detect: 0.3 } })"
const suite = (...lines) =>
  project({ ...suiteFiles(), 'a.exp.ts': experiment(lines.join('\n')) }, { TRIALS_SEED: '1' })

test('gates on the comparison’s own figures, and resumes after a kill to the same end', async () => {
  const lines = [
    arm('a', 't[0-4].*'),
    arm('b', 't0.*|t1.[13579]'),
    COMPARE,
    `gate('wins', () => expect(a).toBeat(b, 'completed'))
    gate('mirrored', () => expect(b).not.toBeNoWorseThan(a, 'completed', { margin: 0.01 }))
    gate('rate', () => expect(a).toHaveRate('completed', { atLeast: 0.3, by: 'bound' }))
    gate('time', () => expect(a).toBeNoWorseThan(b, 'agentMs', { margin: 60_000 }))`,
  ]
  const whole = await suite(...lines).run()
  const [{ comparisons, gates }] = whole.run.experiments
  const [figures] = comparisons[0].message.split('. ')
  expect(gates.map(({ message }) => message)).toEqual([
    expect.stringContaining(figures),
    expect.stringMatching(/completed: -\d+ points \(95% CI -100 to -\d/),
    expect.stringContaining('(weighted, from'),
    expect.stringContaining('agentMs'),
  ])
  expect(gates.map(({ warnings }) => warnings.length)).toEqual([0, 0, 1, 1])

  const p = suite(...lines)
  const { child, done } = p.startBench([], { CI: 'true' })
  let output = ''
  child.stdout.on('data', (chunk) => (output += chunk))
  await eventually(() => output).toContain('[5] ')
  child.kill('SIGKILL')
  await done
  const resumed = await p.run({ env: { CI: 'true' } })
  expect(resumed.arms.a.reused + resumed.arms.b.reused).toBeGreaterThanOrEqual(5)
  const ending = ({ run, arms }) => drawsOf({ ...run.experiments[0], arms })
  expect(ending(resumed)).toEqual(ending(whole))
})

test('ends a pull request’s comparison once its margin is shown', async () => {
  const gate = "gate('no worse', () => expect(a).toBeNoWorseThan(b, 'completed', { margin: 0.2 }))"
  const { run, said } = await suite(arm('a', 't[0-2].*'), arm('b', 't[012].*'), COMPARE, gate).run()
  expect(run.experiments[0].comparisons[0].drawn.ending).toBe('margin')
  expect(said).toContain("It stopped once its gate's margin was shown")
})

test('gives a race’s winner to a gate, which runs all of its arms when it alone is selected', async () => {
  const { arms } = await suite(
    arm('control', 't0.*'),
    arm('poor', 'no'),
    arm('good', '*'),
    `const result = race([poor, good], control, { on: 'completed', detect: 0.4 })
    gate('one wins', () => {
      expect(result.winner).toBe(good)
      expect(good).toBeat(control, 'completed')
      expect(poor).not.toBeat(control, 'completed')
    })`,
  ).run({ args: ['-t', 'one wins'] })
  expect(arms.poor.counted).toBeLessThan(arms.good.counted)
})

test.for([
  ["gate('g', () => expect(a).toMatchBaseline('completed'))", 'so toMatchBaseline has too little'],
  [
    `${arm('c', '*')}; gate('g', () => expect(a).toBeat(c, 'completed'))`,
    'were not drawn as pairs',
  ],
  ['', "its prompt changes with the trial's number", 'prompt: (spec, { number }) => spec + number'],
  ['', "can't be split into shards", '', ['--shard=1/2']],
])(
  'refuses what draws can not support, before any trial: %#',
  async ([line, fault, more, args]) => {
    const { code, said } = await suite(arm('a', '*', more), arm('b', 'no'), COMPARE, line).bench(
      args,
    )
    expect([code, said]).toEqual([1, expect.stringContaining(fault)])
    expect(said).toContain('No trial was started')
  },
)

test('draws from the command line, and races where there are more than two arms', async () => {
  const p = suite()
  const arms = ['old:command=false', 'new:command=true', 'other:command=exit 2']
  const run = async (count) => {
    const flags = arms.slice(0, count).flatMap((one) => ['--arm', one])
    const { stdout, code } = await p.trials([
      'run',
      'suite/*',
      ...flags,
      '--detect',
      '0.5',
      '--json',
    ])
    expect(code).toBe(0)
    return JSON.parse(stdout).experiments[0]
  }
  expect((await run(2)).comparisons).toMatchObject([{ arms: ['new', 'old'], verdict: 'different' }])
  const { comparisons } = await run(3)
  expect(comparisons.map(({ verdict }) => verdict)).toEqual(['different', 'inconclusive'])
})
