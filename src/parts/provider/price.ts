import type { MatchLogic, ModelInfo } from '@pydantic/genai-prices'
import type { Price } from '../../data/model.ts'
import type { Usage } from './model.ts'
import { providerOfModel } from './registry.ts'

/** Turns one call's usage into US dollars. */
export type Pricer = (usage: Usage) => number

// Such as us.anthropic.claude-sonnet-4-6-v1:0. A region costs more than the global endpoint.
const BEDROCK_NAME = /^([a-z-]+\.)?anthropic\.(?=claude)/

/** Gives null where the model's price is unknown. */
export async function pricer(model: string, override?: Price): Promise<Pricer | null> {
  if (override) return (usage) => costAt(override, usage)
  const [, ...rest] = model.split('/')
  const name = rest.join('/').replace(/^models\//, '')
  const own = providerOfModel(model)?.catalogue
  const providerId = own && BEDROCK_NAME.test(name) ? 'aws' : own
  // OpenAI doesn't serve its open-weight models, so their listed prices are some other host's.
  if (!providerId || name.startsWith('gpt-oss')) return null

  const { calcPrice } = await import('@pydantic/genai-prices')
  const found = calcPrice({}, name, { providerId })
  if (found?.model_price.input_mtok === undefined || !isSameModel(name, found.model)) return null
  return (usage) => {
    const tokens = {
      input_tokens: uncached(usage) + usage.cacheReadTokens + usage.cacheWriteTokens,
      cache_read_tokens: usage.cacheReadTokens,
      cache_write_tokens: usage.cacheWriteTokens,
      cache_write_1h_tokens: hourWrites(usage),
      output_tokens: usage.outputTokens,
    }
    return calcPrice(tokens, name, { providerId })?.total_price ?? 0
  }
}

function costAt(price: Price, usage: Usage): number {
  const millionths =
    uncached(usage) * price.input +
    usage.cacheReadTokens * (price.cacheRead ?? price.input) +
    (usage.cacheWriteTokens - hourWrites(usage)) * (price.cacheWrite ?? price.input) +
    hourWrites(usage) * (price.cacheWrite1h ?? 2 * price.input) +
    usage.outputTokens * price.output
  return millionths / 1e6
}

/** The sum of several calls, priced as that many equal ones, since a long call can cost more. */
export function priceOfCalls(price: Pricer, total: Usage, calls: number): number {
  const shares = Object.entries(total).map(([name, tokens]) => [name, tokens / calls])
  return calls * price(Object.fromEntries(shares))
}

/** What to tell the user of a paid model whose price is unknown. */
export const unpricedNote = (model: string) =>
  `The price of ${model} is unknown, so no cost is shown. Give it a price: { input, output }, or for a new model try: npm update @pydantic/genai-prices`

const hourWrites = ({ hourWriteTokens = 0, cacheWriteTokens }: Usage) =>
  Math.min(hourWriteTokens, cacheWriteTokens)

function uncached(usage: Usage): number {
  return Math.max(0, usage.inputTokens - usage.cacheReadTokens - usage.cacheWriteTokens)
}

/** The catalogue matches by prefix, which would price a new `x-flash-lite` as `x-flash`. */
function isSameModel(name: string, entry: ModelInfo): boolean {
  return [entry.id, ...namesIn(entry.match)].map(withoutRelease).includes(withoutRelease(name))
}

function namesIn(match: MatchLogic): string[] {
  if ('or' in match) return match.or.flatMap(namesIn)
  if ('and' in match) return match.and.flatMap(namesIn)
  return 'regex' in match ? [] : Object.values(match)
}

function withoutRelease(name: string): string {
  const release = /([-@](latest|preview|\d{8}|\d{4}-\d\d-\d\d|\d\d-\d\d|\d\d-\d{4}|0\d\d))+$/
  const plain = name.toLowerCase().replace(BEDROCK_NAME, '')
  return plain.replace(/-v\d+(:\d+)?$/, '').replace(release, '')
}
