import { plural } from '../../base/units.ts'
import { listNames, taskLabel } from '../../base/words.ts'
import type { Quantity } from '../../data/comparison.ts'
import type { TrialFigures } from '../../data/record.ts'
import {
  acrossTasks,
  type Difference,
  meanDifference,
  rateDifference,
  type Stratum,
} from '../../stats/difference.ts'
import { momentsOf } from '../../stats/means.ts'
import type { WeightedPair } from '../../stats/weighted.ts'
import { isRate, valuesOf } from './quantity.ts'

export const TASKS_TO_GENERALIZE = 5

/** An arm's started trials, by task. */
export type TrialsByTask = Map<string, TrialFigures[]>
export type Pair = readonly [TrialsByTask, TrialsByTask]

export function byTask(tasks: { name: string }[], trials: TrialFigures[]): TrialsByTask {
  const groups: TrialsByTask = new Map(tasks.map(({ name }) => [name, []]))
  for (const trial of trials) groups.get(trial.task)?.push(trial)
  return groups
}

const sharedTasks = ([a, b]: Pair) => [...a.keys()].filter((task) => b.has(task))

/**
 * The sets of trials within which like is compared with like: one for each pair and task, or with
 * `across` one for each task. `read` gives a side's values.
 */
export function strataOf(
  pairs: Pair[],
  quantity: Quantity & { across?: 'tasks' },
  read = (trials: TrialFigures[], _side: number) => valuesOf(trials, quantity),
): Stratum[] {
  const groups = new Map<string, number[][]>()
  for (const [index, pair] of pairs.entries()) {
    const shared = sharedTasks(pair)
    for (const task of shared.length > 0 ? shared : [undefined]) {
      const key = JSON.stringify([task, quantity.across ? null : index])
      const sides = pair.map((arm, side) => {
        const trials = task === undefined ? [...arm.values()].flat() : (arm.get(task) ?? [])
        return [...(groups.get(key)?.[side] ?? []), ...read(trials, side)]
      })
      groups.set(key, sides)
    }
  }
  return [...groups.values()]
    .filter((sides) => sides.every((values) => values.length > 0))
    .map(([a = [], b = []]) => [momentsOf(a), momentsOf(b)])
}

/** The values of each drawn pair that has both. Its two trials share a task and a number. */
export function drawnPairsOf([first, second]: Pair, quantity: Quantity): WeightedPair[] {
  return [...first].flatMap(([task, trials]) => {
    const partners = new Map(second.get(task)?.map((trial) => [trial.number, [trial]]))
    return trials.flatMap((trial) => {
      const [a] = valuesOf([trial], quantity)
      const [b] = valuesOf(partners.get(trial.number) ?? [], quantity)
      return a === undefined || b === undefined ? [] : { a, b, weight: trial.weight ?? 1 }
    })
  })
}

/** Gives null where there are too few values for a difference. */
export function differenceOf(
  strata: Stratum[],
  { on, across }: Quantity & { across?: 'tasks' },
): Difference | null {
  if (strata.length < (across ? TASKS_TO_GENERALIZE : 1)) return null
  if (across) return acrossTasks(strata, isRate(on))
  return isRate(on) ? rateDifference(strata) : meanDifference(strata)
}

/** What to say where the arms did not run the same tasks. */
export function mismatchOf(pairs: Pair[]): string | undefined {
  const uneven = pairs.find((pair) => pair.some((arm) => arm.size > sharedTasks(pair).length))
  if (!uneven) return undefined
  const shared = sharedTasks(uneven).length
  const all = uneven.flatMap((arm) => [...arm.keys()])
  const unshared = all
    .filter((task) => !uneven.every((arm) => arm.has(task)))
    .map((task) => taskLabel(task, new Set(all)))
  return shared === 0
    ? 'The arms ran different tasks, so this is also a difference between the tasks.'
    : `This is about the ${plural(shared, 'task')} that both arms ran. It leaves out ${listNames(unshared, Infinity)}.`
}
