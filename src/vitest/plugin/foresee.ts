import type { BaselineFile } from '../../analysis/baseline/baseline.ts'
import type { RehearsedGate } from '../../analysis/gate/foresee.ts'
import { foreseenFault } from '../../analysis/gate/foresee.ts'
import { SetupError } from '../../base/errors.ts'
import type { Metric } from '../../data/metrics.ts'
import type { CheckedExperiment } from '../../engine/plan/checked-experiment.ts'
import type { Declaration } from '../../engine/plan/comparisons.ts'

type CheckedArms = Pick<CheckedExperiment, 'arms' | 'comparisons'> & { scored: Metric[] }

/**
 * Throws a `SetupError` for the first gate that no result could pass, and gives the like for each
 * advisory one. `checked` has an entry for each of `declarations`.
 */
export function foreseeGates(
  gates: RehearsedGate[],
  declarations: Declaration[],
  checked: CheckedArms[],
  baselinesOf: (file: string) => BaselineFile,
): string[] {
  return gates.flatMap(({ file, experiment, name, advisory, fault: own, demands, metrics }) => {
    const checkedAs = (wanted: string) =>
      checked[
        declarations.findIndex(({ arms: [arm] }) => arm?.file === file && arm.experiment === wanted)
      ]
    const faults = demands.map((demand) => {
      const arms = demand.arms.flatMap(
        (arm) => checkedAs(arm.experiment)?.arms.find(({ name }) => name === arm.name) ?? [],
      )
      // An arm that this run leaves out may bring the scorer whose value is asked for.
      if (arms.length < demand.arms.length) return undefined
      const { comparisons = [] } = checkedAs(String(demand.arms[0]?.experiment)) ?? {}
      return foreseenFault(demand, {
        arms,
        metrics: [...metrics, ...(checkedAs(experiment)?.scored ?? [])],
        comparisons,
        baselines: () => baselinesOf(file),
      })
    })
    const fault = faults.find(Boolean) ?? own
    if (!fault) return []
    if (advisory) return `${file}: the advisory gate "${name}" will fail. ${fault}`
    throw new SetupError(`${file}: gate "${name}": ${fault}`)
  })
}
