// What `trials plan` says of a comparison on a suite, from each task's earlier results.

import { chunk, mean, quantile, sum } from 'simple-statistics'
import { dollars, plural } from '../../base/units.ts'
import { listNames, taskLabel } from '../../base/words.ts'
import type { PlannedComparison } from '../../data/comparison.ts'
import { ALPHA } from '../../stats/arguments.ts'
import { trialsToDetect } from '../../stats/suite/fixed.ts'
import type { TaskHistory } from '../../stats/suite/predictor.ts'
import { type ContestSoFar, simulateContest } from '../../stats/suite/simulate.ts'
import type { Precedent } from '../../store/history.ts'
import { historyOfTask } from './task-history.ts'

/** One arm on one task. */
export interface SuiteCell {
  task: string
  precedent: Precedent | undefined
  /** Its stored trials that the draws can use. */
  paid: number
}

/** Trials over all arms. The cost is null where a task has no earlier one to go by. */
export interface Outlay {
  trials: number
  usd: number | null
}

export interface DesignCost {
  design: 'fixed' | 'stopEarly'
  /** The mean, where the arms differ by `detect` or where they are level, whichever is dearer. */
  expected: Outlay
  /** One run in 20 takes more. */
  unlucky: Outlay
  /** The most that it can take, unless a budget ends it. */
  worst: Outlay
}

/** The tasks on which two or more earlier trials all had one result. */
export interface SilentTasks {
  passed: string[]
  failed: string[]
}

/** Each task's history over all arms. `cells` are by arm and task. */
export function taskHistoriesOf(cells: SuiteCell[][], rate: PlannedComparison): TaskHistory[] {
  const precedents = (task: number) => cells.map((own) => own[task]?.precedent)
  return (cells[0] ?? []).map((_, task) => historyOfTask(precedents(task), rate))
}

export function silentTasksOf(cells: SuiteCell[][], rate: PlannedComparison): SilentTasks {
  const histories = taskHistoriesOf(cells, rate)
  const where = (fits: (history: TaskHistory) => boolean) =>
    (cells[0] ?? []).flatMap(({ task }, index) => {
      const history = histories[index] as TaskHistory
      return history.n > 1 && fits(history) ? task : []
    })
  return { passed: where(({ count, n }) => count === n), failed: where(({ count }) => count === 0) }
}

export function describeSilent({ passed, failed }: SilentTasks, all: string[]): string[] {
  const list = (tasks: string[], how: string) =>
    tasks.length > 0 ? `${listNames(tasks.map((task) => taskLabel(task, all)))} always ${how}` : []
  const parts = [list(passed, 'passed'), list(failed, 'failed')].flat()
  if (parts.length === 0) return []
  return [
    `${passed.length + failed.length} of ${plural(all.length, 'task')} have told nothing so far: ${parts.join('; ')}. Keep them, since a change may break or fix them.`,
  ]
}

function usdOf({ precedent }: SuiteCell): number | null {
  const known = precedent?.trials.flatMap(({ figures }) => figures.costUsd ?? []) ?? []
  return known.length > 0 ? mean(known) : null
}

/** Gives the cost of so many trials of each cell. A task with no cost of its own takes its arm's. */
function pricing(cells: SuiteCell[][]) {
  const prices = cells.flatMap((own) => {
    const known = own.flatMap((cell) => usdOf(cell) ?? [])
    return own.map((cell) => usdOf(cell) ?? (known.length > 0 ? mean(known) : null))
  })
  return (counts: number[]): Outlay => ({
    // Each arm is rounded, as in the plan's table.
    trials: sum(chunk(counts, counts.length / cells.length).map((own) => Math.round(sum(own)))),
    usd: prices.includes(null) ? null : sum(counts.map((n, cell) => n * (prices[cell] ?? 0))),
  })
}

/** What the draws have yet to take, and a fixed design with the same power. */
export function forecastDraws(soFar: ContestSoFar, cells: SuiteCell[][], rate: PlannedComparison) {
  const { tasks, detect, variants = 1, maxPairs = 0 } = soFar.settings
  const pooled = taskHistoriesOf(cells, rate)
  const histories = cells.map((own) =>
    own.map(({ precedent }, task) =>
      precedent ? historyOfTask([precedent], rate) : (pooled[task] as TaskHistory),
    ),
  )
  const all = cells.flat()
  const unpaid = (counts: number[]) => counts.map((n, i) => Math.max(0, n - (all[i]?.paid ?? 0)))
  const apart = simulateContest(soFar, histories, detect)
  const [differing = [], level = []] = [apart, simulateContest(soFar, histories, 0)].map((runs) =>
    runs.map(({ trials }) => unpaid(trials.flat())),
  )
  const runs = mean(differing.map(sum)) > mean(level.map(sum)) ? differing : level
  const byCell = all.map((_, cell) => mean(runs.map((counts) => counts[cell] ?? 0)))
  const price = pricing(cells)
  const expected = price(byCell)
  const scaled = (trials: number) => price(byCell.map((n) => (n * trials) / (sum(byCell) || 1)))
  const most = cells.length * maxPairs - sum(all.map(({ paid }) => paid))
  const drawn: DesignCost = {
    design: 'stopEarly',
    expected,
    unlucky: scaled(quantile(runs.map(sum), 0.95)),
    worst: scaled(most),
  }
  const disagreement = mean(apart.map((run) => run.disagreement))
  const fixedN = Math.ceil(trialsToDetect(disagreement, detect, ALPHA / variants) / tasks)
  const cutShort = mean(apart.map((run) => Number(run.cutShort)))
  const averages = [differing, level].map((some) => Math.round(mean(some.map(sum))))
  return {
    byCell,
    averages,
    drawn,
    cutShort,
    fixedN,
    fixed: fixedCostOf(
      cells,
      all.map(() => fixedN),
    ),
  }
}

export function fixedCostOf(cells: SuiteCell[][], counts: number[]): DesignCost {
  const outlay = pricing(cells)(counts)
  return { design: 'fixed', expected: outlay, unlucky: outlay, worst: outlay }
}

export const describeOutlay = ({ trials, usd }: Outlay) =>
  `${plural(trials, 'trial')}${usd === null ? '' : ` (${dollars(usd)})`}`

export const describeDrawnCost = ({ expected, unlucky }: DesignCost) =>
  `about ${describeOutlay(expected)} on average, and over ${describeOutlay(unlucky)} in 1 run of 20`
