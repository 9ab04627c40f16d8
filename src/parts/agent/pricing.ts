import type { Pricer } from '../provider/price.ts'
import type { MeteredLimit } from './agent.ts'

/** `cannotMeter` for an agent whose every model call we see. `maker` is the function that made it. */
export function cannotPrice(
  limit: MeteredLimit,
  { name, price }: { name: string; price: Pricer | null },
  maker: string,
): string | undefined {
  if (limit !== 'costUsd' || price) return undefined
  return `the price of ${name} is unknown. Give ${maker}() a price: { input, output }, in dollars per million tokens.`
}
