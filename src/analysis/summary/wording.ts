import { percent, plural, range } from '../../base/units.ts'
import { listCounts } from '../../base/words.ts'
import type { Rate } from '../../data/metrics.ts'
import type { ArmSummary } from './arm.ts'
import type { Figures } from './figures.ts'

export function describeRate({ count, n, interval, weighted }: Rate): string {
  if (!interval) return 'no data'
  return weighted === undefined
    ? `${count}/${n} (${percent(count / n)}, 95% CI ${range(interval)})`
    : `${percent(weighted)} (weighted, from ${plural(n, 'trial')}, 95% CI ${range(interval)})`
}

function describeReach({ acrossTasks }: Rate): string {
  if (acrossTasks === undefined) return ''
  const others = acrossTasks ? `${range(acrossTasks)} across tasks` : 'too few to speak for others'
  return ` on these tasks, ${others}`
}

export const errorCount = ({ errors }: Figures) => Object.values(errors).reduce((a, b) => a + b)

/** An arm in one line, for reporters that show tests and not tables. */
export function describeArm(arm: ArmSummary): string {
  const { planned, counted, rates } = arm
  return [
    `${plural(planned, 'trial')}: ${listCounts({ ...arm.terminations, 'not collected': planned - counted })}`,
    rates.succeeded.n > 0 &&
      `succeeded ${describeRate(rates.succeeded)}${describeReach(rates.succeeded)}`,
    errorCount(arm) > 0 && `discarded attempts: ${listCounts(arm.errors)}`,
    arm.drawn && 'tasks drawn until a verdict',
    arm.stopEarly && !arm.drawn && `stopping early, from at most n = ${arm.stopEarly.maxN}`,
    arm.preview && `a preview of n = ${arm.preview.fullN}`,
    arm.shard && `shard ${arm.shard}`,
    arm.reused > 0 && `${arm.reused} reused`,
    arm.scripted && 'scripted model, no evidence about a real one',
    !arm.isolated && 'ran on the host, with no isolation',
  ]
    .filter(Boolean)
    .join('; ')
}
