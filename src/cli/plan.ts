import { formatForecasts } from '../../reporters/terminal/forecast.ts'
import { SetupError } from '../base/errors.ts'
import { type Selection, withExperiments } from './load.ts'
import { lookOf } from './look.ts'

export interface PlanOptions extends Selection {
  json?: boolean
}

/** Has Vitest run the experiments, whose arms then give a forecast and skip themselves. */
export async function printPlan(filters: string[], { json, ...selection }: PlanOptions) {
  const forecasts = await withExperiments(
    filters,
    selection,
    (vitest, files) => vitest.runTestSpecifications(files),
    (modules) =>
      modules
        .flatMap(({ children }) => [...children.allTests()])
        .flatMap((test) => test.meta().forecast ?? []),
  )
  if (forecasts.length === 0) throw new SetupError('No arm is selected. Check the name pattern.')
  const look = lookOf(process.env)
  console.log(
    json ? JSON.stringify({ experiments: forecasts }, null, 2) : formatForecasts(forecasts, look),
  )
}
