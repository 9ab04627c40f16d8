// Generated suites, and seeded runs of the designs on them, for the tests and the benchmark.
import { mean, probit } from 'simple-statistics'

/** Park and Miller's generator, which is no relation of the one that draws tasks. */
export function generator(seed) {
  let state = 1 + ((seed * 7919 + 104_729) % 2_147_483_646)
  const random = () => {
    state = (state * 48_271) % 2_147_483_647
    return state / 2_147_483_647
  }
  for (let warming = 0; warming < 5; warming++) random()
  return random
}

/**
 * Gives a function from an agent's skill to its rates on one suite. Tasks differ in difficulty, and
 * each agent has its own luck with each. About 70% of the rates are 0 or 1, and the rest are fifths.
 */
export function suiteOf(tasks, random) {
  const normal = () => probit(random())
  const difficulties = Array.from({ length: tasks }, normal)
  return (skill) =>
    difficulties.map((difficulty) => {
      const logit = 4.6 * (skill - difficulty + 0.5 * normal())
      return Math.round(5 / (1 + Math.exp(-logit))) / 5
    })
}

/** Two agents on one suite, whose mean rates are within a point of `gap` apart. */
export function agentsApart(gap, tasks, random) {
  for (;;) {
    const agent = suiteOf(tasks, random)
    const skill = random() - 0.7
    const [a, b] = [agent(skill + 3 * gap), agent(skill)]
    if (Math.abs(mean(a) - mean(b) - gap) < 0.01) return [a, b]
  }
}

export const passesOf = (rate, n, random) =>
  Array.from({ length: n }, random).filter((value) => value < rate).length

export const historyOf = (rates, random, n = 5) =>
  rates.map((rate) => ({ count: passesOf(rate, n, random), n }))

/** Runs a contest to its end with eight pairs drawn ahead, as the engine does. Gives its trials. */
export function play(contest, variants, control, random, onPair = () => {}) {
  const controls = new Map()
  let trials = 0
  for (contest.drawUpTo(8); !contest.ended; contest.drawUpTo(8)) {
    const [pair] = contest.pending
    const key = pair.number * control.length + pair.task
    if (!controls.has(key)) controls.set(key, random() < control[pair.task])
    const outcomes = [random() < variants[pair.variant][pair.task], controls.get(key)]
    contest.record(...outcomes)
    onPair(pair, ...outcomes)
    trials++
  }
  return trials + controls.size
}

/** What `runs` comparisons of two arms come to. `settings` gives those of each run's contest. */
export function compareOften(Contest, [a, b], runs, settings) {
  const random = generator(runs)
  const truth = mean(a) - mean(b)
  const all = Array.from({ length: runs }, (_, seed) => {
    const contest = new Contest({ tasks: a.length, seed, ...settings(random) })
    return { trials: play(contest, [a], b, random), ...contest.standing(0) }
  })
  const share = (fits) => all.filter(fits).length / runs
  const different = all.filter(({ ending }) => ending === 'different')
  return {
    all,
    trials: mean(all.map(({ trials }) => trials)),
    different: different.length / runs,
    power: different.filter(({ difference }) => difference * truth > 0).length / runs,
    coverage: share(({ interval: [low, high] }) => low <= truth && truth <= high),
  }
}

/** The share of `runs` in which the stratified exact test finds a difference, at `n` a task. */
export function fixedPower(exactTest, [a, b], n, runs, alpha = 0.05) {
  const random = generator(n)
  const finds = () =>
    exactTest(
      a.map((rate, task) => [passesOf(rate, n, random), n, passesOf(b[task], n, random), n]),
    ).p <= alpha
  return Array.from({ length: runs }, finds).filter(Boolean).length / runs
}

/** Arms with one mean rate: alike on each task, two agents, and a few large wins against many small losses. */
export function levelArms(random) {
  const agent = suiteOf(80, random)
  const one = agent(0)
  const few = (task) => task < 8
  return {
    alike: [one, one],
    'other tasks': [one, one.toReversed()],
    cancelling: [one.map(() => 0.9), one.map((_, task) => (few(task) ? 0 : 1))],
  }
}
