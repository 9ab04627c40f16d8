import { isSettled, type RateDemand } from '../../analysis/gate/demand.ts'
import { valuesOf } from '../../analysis/summary/quantity.ts'
import { SetupError } from '../../base/errors.ts'
import type { PlannedComparison } from '../../data/comparison.ts'
import type { ArmProfile } from '../../data/profile.ts'
import { counts, type TrialFigures } from '../../data/record.ts'
import type { Rates } from '../../stats/arguments.ts'
import { sequentialDesign } from '../../stats/sequential/design.ts'
import { readBlock } from '../../store/read.ts'
import { cutArms, saveComparisons } from '../../store/runs.ts'
import type { Database } from '../../store/tables.ts'
import { faultOfDeciding } from './comparisons.ts'

/** What a `gate.stopEarly` will ask of one arm. */
export interface GateStop extends RateDemand {
  gate: string
  arm: string
}

export interface StopRule {
  by: 'comparison' | 'gate'
  arms: ArmProfile[]
  /** Takes each arm's trials numbered `n`, for n = 1, 2 and so on. True where that is enough. */
  see(n: number, trials: TrialFigures[][]): boolean
}

export function stopRules(arms: ArmProfile[], comparisons: PlannedComparison[], gates: GateStop[]) {
  const named = (name: string) => arms.filter((arm) => arm.name === name)
  for (const { gate, arm, on } of gates) {
    const fault = comparisons.some(({ pairs }) => pairs.flat().includes(arm))
      ? `would end arm "${arm}" on its results, which would void its comparison. Use a plain gate().`
      : faultOfDeciding(on, named(arm))
    if (fault) throw new SetupError(`gate.stopEarly("${gate}") ${fault}`)
  }
  return [
    ...comparisons.flatMap((one) =>
      one.stopEarly ? comparisonRule(one, one.stopEarly, one.arms.flatMap(named)) : [],
    ),
    ...arms.flatMap((arm) => {
      const demands = gates.filter((gate) => gate.arm === arm.name)
      return demands.length > 0 ? gateRule(arm, demands) : []
    }),
  ]
}

function comparisonRule(comparison: PlannedComparison, rates: Rates, arms: ArmProfile[]): StopRule {
  const design = sequentialDesign(rates)
  let [k1, k2] = [0, 0]
  return {
    by: 'comparison',
    arms,
    see(n, [first = [], second = []]) {
      k1 += valuesOf(first, comparison)[0] ?? 0
      k2 += valuesOf(second, comparison)[0] ?? 0
      const decision = design.decide(n, k1, k2)
      if (decision === 'continue') return false
      const { maxN, fixedN } = design
      comparison.stop = { decision, n, maxN, fixedN, ...design.figures(n, k1, k2) }
      return true
    },
  }
}

function gateRule(arm: ArmProfile, demands: RateDemand[]): StopRule {
  const tallies = demands.map((demand) => ({ demand, counts: arm.cells.map(() => 0) }))
  return {
    by: 'gate',
    arms: [arm],
    see(n, [trials = []]) {
      for (const tally of tallies) {
        const values = valuesOf(trials, tally.demand)
        tally.counts = tally.counts.map((count, task) => count + (values[task] ?? 0))
      }
      return tallies.every(({ demand, counts }) => isSettled(demand, counts, n, arm.n))
    },
  }
}

/** Where an experiment's plan is stored. */
interface Stored {
  id: number
  armIds: Map<string, number>
  comparisons: PlannedComparison[]
}

/**
 * Feeds a rule complete blocks in planned order, so that neither reuse nor an interruption can
 * change where it stops.
 */
export class Stopper {
  readonly rule: StopRule
  readonly #plan: Stored
  /** The trials of each arm and task that the rule has seen. */
  n = 0
  stopped = false

  constructor(rule: StopRule, plan: Stored) {
    this.rule = rule
    this.#plan = plan
  }

  /** The trials in one of its blocks. */
  get blockSize(): number {
    return this.rule.arms.flatMap(({ cells }) => cells).length
  }

  governs(arm: string): boolean {
    return this.rule.arms.some(({ name }) => name === arm)
  }

  /** Whether the trial lies beyond the stop. */
  spares({ arm, number }: { arm: { name: string }; number: number }): boolean {
    return this.stopped && this.governs(arm.name) && number > this.n
  }

  /** Goes as far as the stored trials allow. Run in a transaction. */
  async advance(db: Database): Promise<void> {
    const { id, armIds, comparisons } = this.#plan
    const { arms } = this.rule
    const ids = arms.map(({ name }) => armIds.get(name) as number)
    while (!this.stopped) {
      const block: TrialFigures[][] = []
      for (const armId of ids) block.push((await readBlock(db, armId, this.n + 1)).filter(counts))
      if (arms.some(({ cells }, index) => block[index]?.length !== cells.length)) return
      this.stopped = this.rule.see(++this.n, block)
    }
    await cutArms(db, ids, this.n)
    await saveComparisons(db, id, comparisons)
  }
}
