// The figures of docs/statistics.md: drawn tasks against the smallest fixed design with the same power.
import { createJiti } from 'jiti'
import { mean, quantile } from 'simple-statistics'
import {
  agentsApart,
  compareOften,
  fixedPower,
  generator,
  historyOf,
  levelArms,
  play,
  suiteOf,
} from '../test/support/suites.mjs'
import { demand, print } from './targets.mjs'

const jiti = createJiti(import.meta.url)
const { Contest } = await jiti.import('../src/stats/suite/contest.ts')
const { exactTest } = await jiti.import('../src/stats/fisher.ts')

const TARGETS = { history: 0.6, none: 0.65, race: 0.35 }
const [TASKS, RUNS, VARIANTS] = [80, 2000, 8]
const GAPS = [0.04, 0.05, 0.06, 0.08, 0.09, 0.11, 0.15, 0.17]
const SUITES_A_GAP = 3

/** The smallest whole n with 80% power, and the n between it and the one before that would do. */
function fixedN(arms, alpha) {
  for (let [n, before] = [1, 0]; ; n++) {
    const power = fixedPower(exactTest, arms, n, 1000, alpha)
    if (power >= 0.8) return { whole: n, fractional: n - (power - 0.8) / (power - before) }
    before = power
  }
}

function measure(arms) {
  const [a, b] = arms
  const detect = mean(a) - mean(b)
  const run = (rates) =>
    compareOften(Contest, arms, RUNS, (random) => ({
      detect,
      history: rates && historyOf(rates, random),
    }))
  const [history, none, misled] = [run(b), run(), run(b.toReversed())]
  const { whole, fractional } = fixedN(arms)
  const fixed = 2 * TASKS * whole
  const of = (read) => history.all.map(read)
  const found = history.all.filter(({ ending }) => ending === 'different')
  return {
    detect,
    fixed,
    history: history.trials / fixed,
    none: none.trials / fixed,
    misled: misled.trials / fixed,
    fractional: history.trials / (2 * TASKS * fractional),
    dearer: mean(of(({ trials }) => Number(trials > fixed))),
    power: Math.min(history.power, none.power, misled.power),
    coverage: Math.min(history.coverage, none.coverage, misled.coverage),
    reach: quantile(
      of(({ interval }) => (interval[1] - interval[0]) / 2 / detect),
      0.5,
    ),
    bias: mean(of(({ difference }) => difference)) / detect - 1,
    overstated: mean(found.map(({ difference }) => difference)) / detect - 1,
  }
}

const random = generator(2026)
const rows = GAPS.flatMap((gap) =>
  Array.from({ length: SUITES_A_GAP }, () => measure(agentsApart(gap, TASKS, random))),
)
const over = (combine) =>
  Object.fromEntries(Object.keys(rows[0]).map((key) => [key, combine(rows.map((row) => row[key]))]))
const [average, least] = [over(mean), over((values) => Math.min(...values))]
print(`Suites: mean trials over the fixed design, in ${RUNS} runs each`, [
  ...rows.entries(),
  ['mean', average],
  ['least', least],
  ['most', over((values) => Math.max(...values))],
])
demand(average.history <= TARGETS.history, 'the trials of a suite with history')
demand(average.none <= TARGETS.none, 'the trials of a suite without history')
demand(least.power >= 0.8, 'the power on a suite')
demand(least.coverage >= 0.95, 'the coverage on a suite')

print(
  'Suites: arms with one mean rate, at detect = 0.1',
  Object.entries(levelArms(random)).map(([name, arms]) => {
    const { different, coverage, trials } = compareOften(Contest, arms, RUNS, () => ({
      detect: 0.1,
    }))
    const margins = { loss: 0.1, suffice: true }
    const gated = compareOften(Contest, arms, RUNS, () => ({ detect: 0.1, margins }))
    const passes = mean(gated.all.map(({ interval }) => Number(interval[0] > -0.1)))
    demand(different <= 0.05 && coverage >= 0.95, `the false positives with ${name}`)
    return [name, { different, coverage, trials, gatePasses: passes, gateTrials: gated.trials }]
  }),
)

/** One variant is `gap` better than the control. The rest are other agents that are no better. */
function race(gap) {
  const agent = suiteOf(TASKS, random)
  const control = agent(-0.2)
  const drawn = (skill, fits) => {
    for (;;) {
      const rates = agent(skill)
      if (fits(mean(rates) - mean(control))) return rates
    }
  }
  const good = drawn(3 * gap - 0.2, (gain) => Math.abs(gain - gap) < 0.01)
  const rest = Array.from({ length: VARIANTS - 1 }, () =>
    drawn(-0.2, (gain) => gain <= 0 && gain > -0.02),
  )
  const detect = mean(good) - mean(control)
  const all = Array.from({ length: RUNS }, (_, seed) => {
    const place = seed % VARIANTS
    const variants = rest.toSpliced(place, 0, good)
    const contest = new Contest({ tasks: TASKS, detect, seed, variants: VARIANTS })
    const trials = play(contest, variants, control, random)
    const winner = variants.findIndex((_, index) => contest.standing(index).ending === 'different')
    return { trials, right: Number(winner === place), wrong: Number(![place, -1].includes(winner)) }
  })
  const [trials, power, wrong] = ['trials', 'right', 'wrong'].map((key) =>
    mean(all.map((run) => run[key])),
  )
  const fixed = (VARIANTS + 1) * TASKS * fixedN([good, control], 0.05 / VARIANTS).whole
  demand(power >= 0.8 && wrong <= 0.025, `the error rates of a race at ${gap}`)
  return { detect, fixed, trials, ratio: trials / fixed, power, wrong }
}

const races = [0.08, 0.1, 0.12, 0.15].map(race)
const ratio = mean(races.map((one) => one.ratio))
print('A race with one good variant in eight, without history', [
  ...races.entries(),
  ['mean', { ratio }],
])
demand(ratio <= TARGETS.race, 'the trials of a race')
