import type { PlannedComparison } from '../../data/comparison.ts'
import type { Metric } from '../../data/metrics.ts'
import type { ArmProfile } from '../../data/profile.ts'
import type { GateResult } from '../../data/record.ts'
import type { DrawRule } from './draw-rule.ts'
import type { StopRule } from './stopping.ts'

export interface ExperimentOutline {
  name: string
  file: string
  /** The experiment's arms that this run leaves out. */
  absentArms: string[]
  gates: Pick<GateResult, 'name' | 'advisory'>[]
  metrics?: Metric[]
}

/** An experiment that has passed its checks. */
export interface CheckedExperiment extends ExperimentOutline {
  arms: ArmProfile[]
  comparisons: PlannedComparison[]
  rules: StopRule[]
  /** Set where a comparison or a race draws its tasks. */
  draws: DrawRule | undefined
}
