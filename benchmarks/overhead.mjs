// The figures of docs/performance.md. Arguments pick some: startup, loop, growth.
import { join } from 'node:path'
import { build } from 'rolldown'
import { mean, median } from 'simple-statistics'
import {
  CHECK,
  CONFIG,
  conclude,
  EMPTY_TEST,
  experiment,
  project,
  repository,
  TASK,
} from './project.mjs'

const REPEATS = 11
const SOLVE = 'echo 42 > answer.txt'
const PEAK_MEMORY = `data:text/javascript,process.on('exit', () => process.send || console.log('peak', process.resourceUsage().maxRSS))`

const trivial = (n, run = SOLVE) =>
  project({
    'vitest.config.ts': CONFIG,
    'a.exp.ts': experiment(
      `{ task: 'task', n: ${n}, agent: command({ run: '${run}' }), sandbox: 'local' }`,
    ),
    ...TASK,
  })

/** With no hidden tests and no isolation a trial costs least, so whatever grows shows most. */
const cheapest = (n) =>
  project({
    'vitest.config.ts': CONFIG,
    'a.exp.ts': experiment(`{ prompt: 'Wait.', n: ${n}, agent: idle(), sandbox: 'host' }`),
  })

const plain = project({ 'vitest.config.ts': 'export default {}', 'a.test.ts': EMPTY_TEST })

/** The median times of two things, taken in turns so that drift hits both. */
async function inTurns(first, second) {
  const times = []
  for (let turn = 0; turn < REPEATS; turn++) times.push([(await first()).ms, (await second()).ms])
  return { ours: median(times.map(([ms]) => ms)), against: median(times.map(([, ms]) => ms)) }
}

async function startup() {
  const one = trivial(1)
  const withUnitTests = (imports, bench) =>
    project({
      'vitest.config.ts': `${imports}
      export default { test: { projects: [{ test: { name: 'unit' } }, ${bench}] } }`,
      'a.test.ts': EMPTY_TEST,
    })
  const configured = withUnitTests(
    `import { trials } from 'vitest-trials/config'`,
    `{ plugins: [trials()], test: { name: 'bench' } }`,
  )
  const without = withUnitTests('', '')
  const unit =
    ({ node }) =>
    () =>
      node(['node_modules/vitest/vitest.mjs', 'run', '--project', 'unit'])
  const sleeper = trivial(10, 'sleep 1')
  await Promise.all([one.vitest(), sleeper.vitest()])
  const [{ trials }] = JSON.parse((await sleeper.trials(['export'])).printed).experiments[0].arms
  return [
    {
      measure: 'one trial, ms',
      ...(await inTurns(() => one.vitest({ TRIALS_REUSE: 'never' }), plain.vitest)),
      atMost: 1.8,
    },
    {
      measure: 'unit tests beside the plugin, ms',
      ...(await inTurns(unit(configured), unit(without))),
      atMost: 1.1,
    },
    {
      measure: 'agentMs of sleep 1',
      ours: mean(trials.map(({ agentMs }) => agentMs)),
      against: 1000,
      atLeast: 0.95,
      atMost: 1.05,
    },
  ]
}

async function loop(n = Number(process.env.BENCHMARK_N ?? 1000)) {
  const many = trivial(n)
  const file = join(many.root, 'loop.mjs')
  await build({
    input: join(repository, 'benchmarks/bare-loop.mjs'),
    platform: 'node',
    output: { file, codeSplitting: false },
  })
  const bare = async () => (await many.node([file, n / 2, SOLVE, CHECK])).ms
  // Half before and half after, so that drift hits both.
  const [before, { ms }, after] = [await bare(), await many.vitest(), await bare()]
  return [
    { measure: `${n} trials, s`, ours: ms / 1000, against: (before + after) / 1000, atMost: 1.15 },
    {
      measure: `${n} reused trials, ms`,
      ...(await inTurns(many.vitest, plain.vitest)),
      atMost: 2.5,
    },
  ]
}

async function growth() {
  async function run(n) {
    const { vitest } = cheapest(n)
    const { ms, printed } = await vitest({}, ['--import', PEAK_MEMORY])
    return { seconds: ms / 1000, mebibytes: Number(/^peak (\d+)/m.exec(printed)[1]) / 1024 }
  }
  const [few, many] = [await run(1000), await run(10_000)]
  return [
    {
      measure: '10,000 trials against 1,000, s',
      ours: many.seconds,
      against: few.seconds,
      atMost: 11,
    },
    {
      measure: 'their peak memory, MiB',
      ours: many.mebibytes,
      against: few.mebibytes,
      atMost: 1.25,
    },
  ]
}

const asked = process.argv.slice(2)
const rows = []
for (const part of [startup, loop, growth]) {
  if (asked.length === 0 || asked.includes(part.name)) rows.push(...(await part()))
}
conclude('Overhead', rows)
