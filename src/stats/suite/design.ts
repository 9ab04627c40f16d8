import type { Decision } from '../sequential/design.ts'
import { Contest } from './contest.ts'
import type { TaskHistory } from './predictor.ts'
import type { SuiteFigures } from './wager.ts'

export interface SuiteDesignOptions {
  /** The number of tasks. */
  tasks: number
  /** The smallest difference in the suite's mean rate that is worth finding: 0.1 is 10 points. */
  detect: number
  /** A whole number. The same seed and outcomes give the same draws. Default 0. */
  seed?: number
  /** For each task, earlier results of either arm or a similar one. They change only the cost. */
  history?: readonly (TaskHistory | undefined)[]
}

export interface SuiteDesign {
  /** The index of the next task to run both arms on. Several draws may wait for their outcomes. */
  draw(): number
  /** Takes the outcomes of the oldest unrecorded draw. After a verdict, it ignores them. */
  record(a: boolean, b: boolean): Decision
  /** The first arm less the second. These hold at any time, and after any stop. */
  figures(): SuiteFigures
}

/**
 * Compares two arms on a suite by drawing tasks until the verdict is in. It finds a difference
 * where there is none at most 5% of the time, and one of `detect` at least 80% of the time.
 */
export function suiteDesign(options: SuiteDesignOptions): SuiteDesign {
  const fault = faultOf(Object(options))
  if (fault) throw new RangeError(`suiteDesign: ${fault}`)
  const { tasks, detect, seed = 0, history } = options
  const contest = new Contest({ tasks, detect, seed, history })
  let [last, unrecorded] = [0, 0]
  return {
    draw() {
      unrecorded++
      // A caller may still be filling a batch when the verdict is already in.
      last = contest.draw()?.task ?? last
      return last
    },
    record(a, b) {
      if (![a, b].every((outcome: unknown) => [true, false, 1, 0].some((one) => one === outcome)))
        throw new RangeError(`record(${a}, ${b}): give two booleans.`)
      if (unrecorded === 0)
        throw new RangeError('record: no draw is waiting for its outcomes. Call draw() first.')
      unrecorded--
      if (!contest.ended) contest.record(Boolean(a), Boolean(b))
      const { ending } = contest.standing(0)
      return ending === 'different' ? ending : ending ? 'inconclusive' : 'continue'
    },
    figures() {
      const { difference, interval, p } = contest.standing(0)
      return { difference, interval, p }
    },
  }
}

function faultOf({ tasks, detect, seed = 0, history }: SuiteDesignOptions): string | undefined {
  if (!Number.isInteger(tasks) || tasks < 1) return `tasks is ${tasks}. Give their number, from 1.`
  if (typeof detect !== 'number' || !(detect > 0 && detect < 1))
    return `detect is ${detect}. Give a share above 0 and below 1, such as 0.1 for 10 points.`
  if (!Number.isInteger(seed)) return `seed is ${seed}. Give a whole number.`
  if (!history) return undefined
  if (!Array.isArray(history) || history.length !== tasks)
    return `history must be a list with one entry for each of the ${tasks} tasks.`
  const fits = ({ count, n }: TaskHistory) =>
    [count, n].every(Number.isInteger) && count >= 0 && count <= n
  const bad = history.findIndex((entry) => entry && !fits(entry))
  return bad < 0 ? undefined : `history[${bad}] needs whole numbers with 0 <= count <= n.`
}
