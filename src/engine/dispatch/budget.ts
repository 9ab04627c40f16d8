import { mean, sumSimple as sum } from 'simple-statistics'
import { dollars } from '../../base/units.ts'

// Three trials of $0.10 fit a budget of $0.30.
export const SLACK = 1e-9

/** What one run has spent, over all of its projects. */
export class Spending {
  spentUsd = 0
  /** What the attempts that are under way have spent so far. */
  runningUsd = 0
  /** Why no more agents are started. */
  stop: string | undefined
  readonly #byArm = new Map<object, { usd: number; trials: number }>()

  /** `finished` says that the attempt ran its agent to an ending, and so shows what one costs. */
  add(arm: object, usd: number, finished: boolean): void {
    this.spentUsd += usd
    const before = this.#byArm.get(arm) ?? { usd: 0, trials: 0 }
    if (finished) this.#byArm.set(arm, { usd: before.usd + usd, trials: before.trials + 1 })
  }

  /** False once a trial, at this arm's mean cost so far, would go over the budget. */
  allows(arm: object, budgetUsd: number | undefined): boolean {
    if (budgetUsd === undefined) return true
    const [usual, left] = [this.#usual(arm), budgetUsd - this.spentUsd]
    if (usual === undefined ? left <= 0 : usual > left + SLACK) this.exhaust(budgetUsd)
    return !this.stop
  }

  /** False once all of the budget is spent. */
  hasAny(budgetUsd: number | undefined): boolean {
    if (budgetUsd === undefined || this.spentUsd < budgetUsd - SLACK) return true
    this.exhaust(budgetUsd)
    return false
  }

  /** Whether one more trial fits beside those under way. Until one has shown its cost, none does. */
  fitsBeside(
    arm: object,
    running: { arm: object; usd: number }[],
    budgetUsd: number | undefined,
  ): boolean {
    if (budgetUsd === undefined || running.length === 0) return true
    const costs = [...running, { arm, usd: 0 }].map((one) =>
      Math.max(one.usd, this.#usual(one.arm) ?? Infinity),
    )
    return this.spentUsd + sum(costs) <= budgetUsd + SLACK
  }

  exhaust(budgetUsd: number, runningUsd = 0): void {
    this.stop ??= `The budget of ${dollars(budgetUsd)} allows no more trials: this run has spent ${dollars(this.spentUsd + runningUsd)}.`
  }

  #usual(arm: object): number | undefined {
    const own = this.#byArm.get(arm)
    const known = (own ? [own] : [...this.#byArm.values()]).map(({ usd, trials }) => usd / trials)
    return known.length > 0 ? mean(known) : undefined
  }
}
