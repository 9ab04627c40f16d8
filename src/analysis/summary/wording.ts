import { percent, plural, range } from '../../base/units.ts'
import { listCounts } from '../../base/words.ts'
import type { Rate } from '../../data/metrics.ts'
import type { ArmSummary } from './arm.ts'
import type { Figures } from './figures.ts'

export function describeRate({ count, n, interval }: Rate): string {
  return interval ? `${count}/${n} (${percent(count / n)}, 95% CI ${range(interval)})` : 'no data'
}

export const errorCount = ({ errors }: Figures) => Object.values(errors).reduce((a, b) => a + b)

/** An arm in one line, for reporters that show tests and not tables. */
export function describeArm(arm: ArmSummary): string {
  const { planned, counted, rates } = arm
  return [
    `${plural(planned, 'trial')}: ${listCounts({ ...arm.terminations, 'not collected': planned - counted })}`,
    rates.succeeded.n > 0 && `succeeded ${describeRate(rates.succeeded)}`,
    errorCount(arm) > 0 && `discarded attempts: ${listCounts(arm.errors)}`,
    arm.stopEarly && `stopping early, from at most n = ${arm.stopEarly.maxN}`,
    arm.preview && `a preview of n = ${arm.preview.fullN}`,
    arm.shard && `shard ${arm.shard}`,
    arm.reused > 0 && `${arm.reused} reused`,
    arm.scripted && 'scripted model, no evidence about a real one',
    !arm.isolated && 'ran on the host, with no isolation',
  ]
    .filter(Boolean)
    .join('; ')
}
