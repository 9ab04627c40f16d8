import { type Forecast, forecastOf } from '../../analysis/summary/forecast.ts'
import type { ForecastInput } from '../../analysis/summary/reach.ts'
import { hasPaidJudge } from '../../data/profile.ts'
import { precedentFor } from '../../store/history.ts'
import { finishedIn } from '../../store/samples.ts'
import type { Database } from '../../store/tables.ts'
import { type Plan, workloadOf } from './plan.ts'

/** What a plan would run, and what earlier trials say of its time and cost. */
export async function forecast(db: Database, plan: Plan, budgetUsd?: number): Promise<Forecast> {
  const { name: experiment, file, comparisons, drawer } = plan
  const arms: ForecastInput[] = []
  for (const arm of plan.arms) {
    const own = plan.trials.filter((trial) => trial.arm === arm)
    const cells: ForecastInput['cells'] = []
    const drawn = drawer?.cells[drawer.rule.arms.indexOf(arm)]
    for (const [index, cell] of (
      drawn?.map(({ request }) => request.cell) ?? arm.cells
    ).entries()) {
      const trials = own.filter((trial) => trial.cell === cell)
      const wanted = { file, experiment, arm: arm.name, agent: arm.description.agent }
      const open = drawn?.[index]
      const fingerprint = (open?.request ?? trials[0])?.fingerprint ?? ''
      const paid = open ? await finishedIn(db, open.enrolment.sampleId) : 0
      const precedent = await precedentFor(db, { ...wanted, fingerprint, task: cell.task })
      cells.push({ ...workloadOf(trials), task: cell.task, precedent, paid })
    }
    arms.push({
      name: arm.name,
      scripted: arm.description.scripted,
      ...(hasPaidJudge(arm) && { paysJudge: true }),
      atMost: plan.stoppers.some((stopper) => stopper.governs(arm.name) && !stopper.stopped),
      cells,
    })
  }
  const draws = drawer && {
    arms: drawer.rule.arms.map(({ name }) => name),
    settings: drawer.settings,
    ahead: drawer.ahead,
    outcomes: drawer.outcomes,
  }
  return forecastOf(
    { name: experiment, file, budgetUsd: budgetUsd ?? null },
    arms,
    comparisons,
    draws,
  )
}
