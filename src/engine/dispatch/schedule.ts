import { sumSimple } from 'simple-statistics'
import { hasPaidJudge } from '../../data/profile.ts'
import type { State } from '../../data/record.ts'
import type { PlannedTrial } from '../plan/enrolment.ts'
import type { Stopper } from '../plan/stopping.ts'
import { SLACK, type Spending } from './budget.ts'
import { Retries } from './retries.ts'

// How many waiting trials, for each lane, are looked past for one that can start.
const LOOKAHEAD = 8

/** A trial that is under way. */
export interface Turn {
  trial: PlannedTrial
  arm: PlannedTrial['arm']
  state: State
  /** What its current attempt has spent. */
  usd: number
  cancel: AbortController
}

/** Decides which of an experiment's trials start when. It runs none itself. */
export class Schedule {
  readonly running = new Set<Turn>()
  /** The trials that have yet to start, in the planned order. */
  waiting: PlannedTrial[]
  readonly #stoppers: Stopper[]
  readonly #spending: Spending
  readonly #budgetUsd: number | undefined
  readonly #retries = new Map<string, Retries>()

  constructor(
    trials: PlannedTrial[],
    stoppers: Stopper[],
    spending: Spending,
    budgetUsd: number | undefined,
  ) {
    this.waiting = trials.filter(({ step }) => step)
    this.#stoppers = stoppers
    this.#spending = spending
    this.#budgetUsd = budgetUsd
  }

  retriesOf(arm: string): Retries {
    const retries = this.#retries.get(arm) ?? new Retries()
    this.#retries.set(arm, retries)
    return retries
  }

  stopperOf(arm: string): Stopper | undefined {
    return this.#stoppers.find((stopper) => stopper.governs(arm))
  }

  /** The next trial that can start, or that never will in this run. Nothing while all must wait. */
  next(lanes: number): Turn | { skipped: PlannedTrial } | undefined {
    if (this.running.size >= lanes) return undefined
    for (const [index, trial] of this.waiting.slice(0, LOOKAHEAD * lanes).entries()) {
      const verdict = this.#verdictOn(trial, lanes)
      if (verdict === 'wait') continue
      this.waiting.splice(index, 1)
      if (verdict === 'skip') return { skipped: trial }
      const turn: Turn = {
        trial,
        arm: trial.arm,
        state: 'queued',
        usd: 0,
        cancel: new AbortController(),
      }
      this.running.add(turn)
      return turn
    }
    return undefined
  }

  affords({ arm }: PlannedTrial): boolean {
    return this.#spending.allows(arm, this.#budgetUsd)
  }

  /** Several trials can each overshoot, so once they have used the budget up, their agents are stopped. */
  enforceBudget(): void {
    const runningUsd = sumSimple([...this.running].map(({ usd }) => usd))
    if (
      this.#budgetUsd === undefined ||
      this.#spending.spentUsd + runningUsd <= this.#budgetUsd + SLACK
    )
      return
    this.#spending.exhaust(this.#budgetUsd, runningUsd)
    for (const { state, cancel } of this.running) if (state !== 'metrics_collecting') cancel.abort()
  }

  /** Takes out what lies beyond a stop, and cancels it where it is under way. Gives the former. */
  spare(stopper: { spares(trial: PlannedTrial): boolean }): PlannedTrial[] {
    const spared = this.waiting.filter((trial) => stopper.spares(trial))
    this.waiting = this.waiting.filter((trial) => !stopper.spares(trial))
    for (const { trial, state, cancel } of this.running) {
      if (stopper.spares(trial) && state !== 'metrics_collecting') cancel.abort()
    }
    return spared
  }

  #verdictOn(trial: PlannedTrial, lanes: number): 'start' | 'wait' | 'skip' {
    if (trial.step !== 'agent') {
      // Grading goes on where no agent may start, unless a judge would have to be paid.
      return !hasPaidJudge(trial.arm) || this.#spending.hasAny(this.#budgetUsd) ? 'start' : 'skip'
    }
    if (this.retriesOf(trial.arm.name).givenUp || this.#spending.stop) return 'skip'
    const running = [...this.running]
    const stopper = this.stopperOf(trial.arm.name)
    // A rule can't look past a block with a gap, so a later trial might be paid for in vain.
    if (stopper && trial.number > stopper.n + Math.ceil(lanes / stopper.blockSize)) {
      return running.some(({ arm }) => stopper.governs(arm.name)) ? 'wait' : 'skip'
    }
    const rewrite = rewriteOf(trial)
    const writing = running.filter(({ state }) => state === 'queued' || state === 'transforming')
    if (rewrite && writing.some((turn) => rewriteOf(turn.trial) === rewrite)) return 'wait'
    if (!this.#spending.fitsBeside(trial.arm, running, this.#budgetUsd)) return 'wait'
    return this.affords(trial) ? 'start' : 'skip'
  }
}

/** Trials that share a rewrite must not each make it. */
function rewriteOf({ cell: { rewrite }, number }: PlannedTrial): string | undefined {
  return rewrite && `${rewrite.recipe} ${rewrite.per === 'arm' ? 1 : number}`
}
