import { historyOfTask } from '../../analysis/summary/task-history.ts'
import type { PlannedComparison } from '../../data/comparison.ts'
import { LEAST_AHEAD } from '../../stats/suite/contest.ts'
import { basisOf, type DrawBasis } from '../../store/draws.ts'
import { precedentFor } from '../../store/history.ts'
import type { Database } from '../../store/tables.ts'
import type { DrawRule } from './draw-rule.ts'
import { Drawer } from './drawer.ts'
import type { OpenCell } from './enrolment.ts'

interface DrawContext {
  id: number
  file: string
  experiment: string
  seed: number
  concurrency: number
}

/** Finds what the draws go by, and replays those that are stored. Run in a transaction. */
export async function beginDraws(
  db: Database,
  rule: DrawRule,
  opened: OpenCell[],
  { id, file, experiment, seed, concurrency }: DrawContext,
): Promise<Drawer> {
  const tasks = rule.arms[0]?.cells.map(({ task }) => task).sort() ?? []
  const cells = rule.arms.map((arm) => {
    const own = new Map(
      opened.filter((one) => one.arm === arm).map((one) => [one.request.task, one]),
    )
    return tasks.map((task) => own.get(task) as OpenCell)
  })

  async function makeBasis(beside: OpenCell[]): Promise<DrawBasis> {
    const precedents = []
    for (const { arm, request } of beside) {
      const { agent } = arm.description
      precedents.push(await precedentFor(db, { ...request, file, experiment, agent }))
    }
    const history = historyOfTask(precedents, rule.comparisons[0] as PlannedComparison)
    return {
      history,
      seed,
      ahead: Math.max(LEAST_AHEAD, concurrency),
      detect: rule.settings.detect,
    }
  }

  const found: { basis: DrawBasis; age: number }[] = []
  for (const index of tasks.keys()) {
    const beside = cells.map((own) => own[index] as OpenCell)
    const ids = beside.map(({ enrolment }) => enrolment.sampleId)
    found.push({ basis: await basisOf(db, ids, () => makeBasis(beside)), age: Math.min(...ids) })
  }
  const first = found.reduce((a, b) => (b.age < a.age ? b : a)).basis
  const drawer = new Drawer(rule, id, cells, { bases: found.map(({ basis }) => basis), first })
  await drawer.advance((change) => change(db))
  return drawer
}
