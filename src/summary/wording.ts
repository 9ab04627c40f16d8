import type { Interval } from '../stats/wilson.ts'
import type { ArmSummary, Figures, Rate } from './summary.ts'

/** Whole percent, but 0 and 100 only where they are exact. */
function points(share: number): string {
  const rounded = Math.round(share * 100)
  if (rounded === 100 && share < 1) return String(Math.floor(share * 1000) / 10)
  if (rounded === 0 && share > 0) return String(Math.ceil(share * 1000) / 10)
  return String(rounded)
}

const percent = (share: number) => `${points(share)}%`

export const range = ([low, high]: Interval) => `${points(low)}–${points(high)}%`

export const plural = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`

export function describeRate({ count, n, interval }: Rate): string {
  return interval ? `${count}/${n} (${percent(count / n)}, 95% CI ${range(interval)})` : 'no data'
}

/** Such as "2 provider_error, 1 interrupted". Empty where every count is 0. */
export function listCounts(counts: Record<string, number>): string {
  const present = Object.entries(counts).filter(([, count]) => count > 0)
  return present.map(([name, count]) => `${count} ${name}`).join(', ')
}

export const errorCount = ({ errors }: Figures) => Object.values(errors).reduce((a, b) => a + b)

/** An arm in one line, for reporters that show tests and not tables. */
export function describeArm(arm: ArmSummary): string {
  const { planned, counted, rates } = arm
  return [
    `${plural(planned, 'trial')}: ${listCounts({ ...arm.terminations, 'not collected': planned - counted })}`,
    rates.succeeded.n > 0 && `succeeded ${describeRate(rates.succeeded)}`,
    errorCount(arm) > 0 && `discarded attempts: ${listCounts(arm.errors)}`,
    arm.reused > 0 && `${arm.reused} reused`,
    arm.scripted && 'scripted model, no evidence about a real one',
    !arm.isolated && 'ran on the host, with no isolation',
  ]
    .filter(Boolean)
    .join('; ')
}
