import { sum } from 'simple-statistics'
import type { Quantity } from '../../data/comparison.ts'
import type { TaskHistory } from '../../stats/suite/predictor.ts'
import type { Precedent } from '../../store/history.ts'
import { valuesOf } from './quantity.ts'

/** A rate's count on one task, over the earlier trials of several arms. Each trial counts once. */
export function historyOfTask(precedents: (Precedent | undefined)[], rate: Quantity): TaskHistory {
  const all = precedents.flatMap((precedent) => precedent?.trials ?? [])
  const trials = new Map(all.map(({ figures }) => [figures.id, figures]))
  const values = valuesOf([...trials.values()], rate)
  return { count: sum(values), n: values.length }
}
