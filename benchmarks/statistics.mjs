// The figures of docs/statistics.md. With --sweep, it also checks designs all over the range of rates.
import { createJiti } from 'jiti'
import { sampleSize, sequentialDesign } from '../dist/src/stats/index.js'
import { expected, scenarios } from '../test/support/enumerate.mjs'
import { failureRate } from '../test/support/regressions.mjs'
import { demand, print } from './targets.mjs'

const { testRegression } = await createJiti(import.meta.url).import(
  '../src/analysis/baseline/regression.ts',
)

const TARGETS = { stated: 0.67, midpoint: 0.7, twice: 0.4, buildMs: 2000 }
const RUNS = 20_000

function measure(rates) {
  const start = performance.now()
  const design = sequentialDesign(rates)
  const buildMs = Math.round(performance.now() - start)
  const common = Array.from({ length: 26 }, (_, step) => Math.sin((Math.PI * step) / 50) ** 2)
  const size = Math.max(...common.map((p) => expected(design, [p, p], (e) => e.different)))
  const power = expected(design, rates, (e) => e.different && e.k1 > e.k2)
  demand(size <= 0.05 && power >= 0.8, `the error rates of ${rates}`)
  const { fixedN, maxN } = design
  const shares = Object.entries(scenarios(rates)).map(([name, all]) => [
    name,
    Math.max(...all.map((at) => expected(design, at, ({ n }) => n))) / fixedN,
  ])
  return { fixedN, maxN, ...Object.fromEntries(shares), size, power, buildMs }
}

const four = [
  [1, 0.85],
  [0.9, 0.6],
  [0.8, 0.5],
  [0.95, 0.5],
].map((rates) => [rates, measure(rates)])
print('Early stopping: expected trials over the fixed sample, by exact enumeration', four)
for (const [rates, row] of four) {
  for (const [name, most] of Object.entries(TARGETS))
    demand(row[name] <= most, `${name} of ${rates}`)
}

const unchanged = [[0.5], [0.7], [0.9], [0.9, 0.5, 0.7]].map((rates) => [rates, rates])
const changed = [
  [[0.9], [0.4]],
  [[0.9], [0.7]],
  [
    [0.9, 0.9, 0.9],
    [0.9, 0, 0.9],
  ],
]
print(
  `Baseline gate: the share of ${RUNS} seeded runs that fail, at n = 20`,
  [...unchanged, ...changed].map(([before, after]) => {
    const fails = failureRate(testRegression, before, after, 20, RUNS)
    if (before === after) demand(fails <= 0.05, `false alarms at ${before}`)
    return [`${before} to ${after}`, { fails }]
  }),
)

print(
  'Baseline gate: an unchanged agent at 70% against one fixed baseline, exactly',
  [14, 16, 18, 20].map((count) => {
    const of = (k) => ({ n: 20, mean: k / 20, sd: 0 })
    let [fails, chance] = [0, 0.3 ** 20]
    for (let k = 0; k <= 20; k++) {
      if (!testRegression([[of(k), of(count)]], { on: 'succeeded', alpha: 0.05 }).holds) {
        fails += chance
      }
      chance *= ((20 - k) / (k + 1)) * (0.7 / 0.3)
    }
    return [`${count}/20`, { fails }]
  }),
)

if (process.argv.includes('--sweep')) {
  const grid = [0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1]
  const pairs = grid.flatMap((high) => grid.filter((low) => low < high).map((low) => [high, low]))
  const within = pairs.filter((rates) => sampleSize(rates) <= 300)
  print(
    `${within.length} pairs of rates that 300 trials an arm tell apart`,
    within.map((rates) => [rates, measure(rates)]),
  )
}
