import { type Forecast, type ForecastInput, forecastOf } from '../../analysis/summary/forecast.ts'
import { precedentFor } from '../../store/history.ts'
import type { Database } from '../../store/tables.ts'
import { type Plan, workloadOf } from './plan.ts'

/** What a plan would run, and what earlier trials say of its time and cost. */
export async function forecast(db: Database, plan: Plan, budgetUsd?: number): Promise<Forecast> {
  const { name: experiment, file, comparisons } = plan
  const arms: ForecastInput[] = []
  for (const arm of plan.arms) {
    const own = plan.trials.filter((trial) => trial.arm === arm)
    const cells: ForecastInput['cells'] = []
    for (const cell of arm.cells) {
      const trials = own.filter((trial) => trial.cell === cell)
      const wanted = { file, experiment, arm: arm.name, agent: arm.description.agent }
      const fingerprint = trials[0]?.fingerprint ?? ''
      const precedent = await precedentFor(db, { ...wanted, fingerprint, task: cell.task })
      cells.push({ ...workloadOf(trials), precedent })
    }
    arms.push({
      name: arm.name,
      scripted: arm.description.scripted,
      atMost: plan.stoppers.some((stopper) => stopper.governs(arm.name) && !stopper.stopped),
      cells,
    })
  }
  return forecastOf({ name: experiment, file, budgetUsd: budgetUsd ?? null }, arms, comparisons)
}
