// What a contest would take, on suites that fit the tasks' earlier results.

import { mean } from 'simple-statistics'
import { randomFrom } from '../random.ts'
import { Contest, type ContestSettings } from './contest.ts'
import { plausibleRate, type TaskHistory } from './predictor.ts'

const RUNS = { most: 300, least: 20 }
/** No further run starts after this many pairs, so that a small `detect` doesn't take minutes. */
const WORK = 150_000

/** A contest as far as it has got. */
export interface ContestSoFar {
  settings: ContestSettings
  ahead: number
  outcomes: [boolean, boolean][]
}

export interface SimulatedRun {
  /** By arm, with the control last, and by task. */
  trials: number[][]
  /** The chance that two trials of a task disagree, over the better variant and the control. */
  disagreement: number
  /** The limit on pairs ended some variant. */
  cutShort: boolean
}

/** Moves rates toward 1 or 0, until their mean is the one given. */
function shifted(rates: number[], wanted: number): number[] {
  const now = mean(rates)
  return wanted > now
    ? rates.map((rate) => rate + ((1 - rate) * (wanted - now)) / (1 - now))
    : rates.map((rate) => (rate * wanted) / now)
}

/** `histories` are by arm and task. One variant is `gap` above the control, and the rest level. */
export function simulateContest(
  { settings, ahead, outcomes }: ContestSoFar,
  histories: TaskHistory[][],
  gap: number,
): SimulatedRun[] {
  const random = randomFrom('forecast')
  const runs: SimulatedRun[] = []
  const control = histories.length - 1
  for (let work = 0; runs.length < (work < WORK ? RUNS.most : RUNS.least); ) {
    // Arms with the same history get the same rates.
    const luck = Array.from({ length: settings.tasks }, random)
    const plausible = histories.map((own) => own.map((task, i) => plausibleRate(task, luck[i]!)))
    const level = Math.min(1 - gap, mean(plausible[control]!))
    const best = runs.length % control
    const rates = plausible.map((own, arm) => shifted(own, level + (arm === best ? gap : 0)))

    const seed = outcomes.length > 0 ? settings.seed : runs.length
    const contest = new Contest({ ...settings, seed })
    const seen = histories.map((own) => own.map((): boolean[] => []))
    for (let step = 0; !contest.ended; step++, work++) {
      contest.drawUpTo(ahead)
      const { variant, task, number } = contest.pending[0]!
      const [first, second] = [variant, control].map((arm, side) => {
        const own = seen[arm]![task]!
        own[number - 1] ??= outcomes[step]?.[side] ?? random() < rates[arm]![task]!
        return own[number - 1]!
      })
      contest.record(first!, second!)
    }
    const middles = rates[best]!.map((rate, task) => (rate + rates[control]![task]!) / 2)
    runs.push({
      trials: seen.map((own) => own.map(({ length }) => length)),
      cutShort: rates.slice(1).some((_, variant) => contest.standing(variant).ending === 'limit'),
      disagreement: mean(middles.map((rate) => 2 * rate * (1 - rate))),
    })
  }
  return runs
}
