import { inspect } from 'node:util'
import { suggest } from '../../base/input/suggest.ts'
import type { Metric, On } from '../../data/metrics.ts'
import { MEASURES, RATES } from '../../data/metrics.ts'
import { faultOfMargin, floorOf, isRate, keyOf } from '../summary/quantity.ts'

// Checked by hand, since zod would slow the start of every worker.

const CHOICES: Record<string, readonly unknown[]> = {
  by: ['observed', 'bound'],
  over: ['all', 'completed'],
  across: ['tasks'],
  perTask: [true, false],
}

const BOUNDS = ['atLeast', 'atMost', 'by', 'perTask']
const VERSUS = ['over', 'withinMs', 'across']

const MATCHERS = {
  toHaveRate: { noun: 'rate', keys: [...BOUNDS, 'withinMs'] },
  toHaveMean: { noun: 'measure', keys: [...BOUNDS, 'over'] },
  toBeat: { noun: 'rate or measure', keys: VERSUS },
  toBeNoWorseThan: { noun: 'rate or measure', keys: ['margin', ...VERSUS] },
  toMatchBaseline: { noun: 'rate or measure', keys: ['margin'] },
}

export type MatcherName = keyof typeof MATCHERS

/** What is wrong with a matcher's arguments, if anything. `own` are the user's metrics. */
export function misuseOf(matcher: MatcherName, on: unknown, options: unknown, own: Metric[] = []) {
  const { noun, keys } = MATCHERS[matcher]
  const all: On[] = [...RATES, ...MEASURES, ...own]
  const fitting = all.filter((one) => noun.includes(isRate(one) ? 'rate' : 'measure'))
  const name = fitting.find((known) => known === on)
  if (!name) {
    const other = all.find((known) => known === on)
    const fix = other
      ? `Use ${isRate(other) ? 'toHaveRate' : 'toHaveMean'}.`
      : suggestOn(on, fitting)
    return `there is no ${noun} ${JSON.stringify(other ? keyOf(other) : on)}. ${fix}`
  }
  if (typeof options !== 'object' || options === null) {
    return `its options are ${inspect(options)}. Give an object, such as { ${keys[0]}: ... }.`
  }
  const given = Object.entries(options).filter(([, value]) => value !== undefined)
  for (const [key, value] of given) {
    if (!keys.includes(key)) return `unknown option "${key}". ${suggest(key, keys)}`
    const fault = faultOfValue(name, key, value)
    if (fault) return fault
  }
  const { atLeast, atMost, margin } = options as Record<string, number | undefined>
  if (keys.includes('atLeast') && (atLeast ?? atMost) === undefined) {
    return 'give { atLeast }, { atMost } or both.'
  }
  if ((atLeast ?? -Infinity) > (atMost ?? Infinity)) return 'atLeast is above atMost. Swap them.'
  if (matcher === 'toBeNoWorseThan' && margin === undefined) {
    return 'give { margin }: the largest loss that doesn’t matter, such as 0.1 for 10 points of a rate.'
  }
  return faultOfMargin(name, margin)
}

/** For a name that no rate or measure has. */
export const suggestOn = (given: unknown, known: On[]) =>
  `${suggest(String(given), known.map(keyOf))} A judge gives its rate only where an arm lists it in scorers.`

function faultOfValue(on: On, key: string, value: unknown): string | undefined {
  const choices = CHOICES[key]
  if (choices) {
    if (choices.includes(value)) return undefined
    return `"${key}" is ${inspect(value)}. ${suggest(String(value), choices.map(String))}`
  }
  const least = key.startsWith('at') ? floorOf(on) : 0
  const amount = typeof value === 'number' && value >= least
  if (isRate(on) && key.startsWith('at')) {
    if (amount && value <= 1) return undefined
    return `${inspect(value)} is not a rate. Give a number from 0 to 1, such as 0.8 for 80%.`
  }
  return amount ? undefined : `"${key}" is ${inspect(value)}. Give a number that is not negative.`
}
