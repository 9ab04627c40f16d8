import { mean, sum } from 'simple-statistics'
import { percent } from '../../base/units.ts'
import { type RewriteSpend, totalKnown } from '../../data/record.ts'
import { type Departure, departureOf, likeness } from '../../parts/prompt/measure.ts'
import type { StoredPrompts } from '../../store/prompts.ts'
import type { StoredArm } from '../../store/read.ts'
import type { Warning } from './warnings.ts'

const NEARLY_THE_SAME = 0.95
const TEXTS_COMPARED = 3

/** Whether an arm's prompts were what its condition says. Length and terms are means over trials. */
export interface Manipulation extends Departure {
  arm: string
  trials: number
  distinct: number
  /** What the rewriter used, apart from the agent. Null where no model rewrote. */
  spend: RewriteSpend | null
}

interface RestyleSeen {
  style?: unknown
  model?: unknown
  per?: string
  terms?: string[]
}

const restyleOf = ({ rewriter, settings }: StoredArm): RestyleSeen =>
  rewriter ? Object(settings.prompt) : {}

export function manipulationsOf(arms: StoredArm[], prompts: StoredPrompts[]): Manipulation[] {
  const own = arms.flatMap((arm) => restyleOf(arm).terms ?? [])
  return arms.flatMap((arm) => {
    const cells = prompts.filter((cell) => cell.arm === arm.name)
    const seen = cells.flatMap(({ original, texts }) =>
      texts.map(({ text, count }) => ({ ...departureOf(original, text, own), count })),
    )
    if (seen.length === 0) return []
    const average = (of: (one: Departure) => number) =>
      sum(seen.map((one) => of(one) * one.count)) / sum(seen.map(({ count }) => count))
    const rewrites = cells.flatMap((cell) => cell.rewrites)
    const spend = {
      inputTokens: totalKnown(rewrites, 'inputTokens'),
      outputTokens: totalKnown(rewrites, 'outputTokens'),
      costUsd: totalKnown(rewrites, 'costUsd'),
    }
    return {
      arm: arm.name,
      length: average(({ length }) => length),
      terms: {
        kept: average(({ terms }) => terms.kept),
        total: average(({ terms }) => terms.total),
      },
      trials: sum(cells.map(({ trials }) => trials)),
      distinct: sum(cells.map(({ distinct }) => distinct)),
      spend: restyleOf(arm).model ? spend : null,
    }
  })
}

export function manipulationWarnings(arms: StoredArm[], prompts: StoredPrompts[]): Warning[] {
  const cellsOf = ({ name }: StoredArm) =>
    prompts.filter((cell) => cell.arm === name && cell.trials > 0)
  const alike = arms.flatMap((b, index) =>
    arms.slice(0, index).flatMap((a) => {
      const shares = cellsOf(a).flatMap(({ task, texts }) => {
        const other = cellsOf(b).find((cell) => cell.task === task)
        return other && meantToDiffer(a, b) ? likenessOf(texts, other.texts) : []
      })
      // A person's variant may differ by one sentence on purpose.
      const least = a.rewriter || b.rewriter ? NEARLY_THE_SAME : 1
      const same = shares.length > 0 && mean(shares) >= least
      if (!same || (least === 1 && !identical(cellsOf(a), cellsOf(b)))) return []
      return `${a.name} and ${b.name} got ${least === 1 ? 'the same text' : `nearly the same text (${percent(mean(shares))} alike)`}, so a difference between them says little about their prompts. See it with: npx trials prompts`
    }),
  )
  const single = arms.filter((arm) => {
    const { model, per } = restyleOf(arm)
    const cells = cellsOf(arm)
    const repeats = cells.every(({ trials, distinct }) => trials > 1 && distinct === 1)
    return model && per === 'trial' && cells.length > 0 && repeats
  })
  return [
    ...alike.map((message): Warning => ({ kind: 'same_prompts', message })),
    ...single.map(
      ({ name }): Warning => ({
        kind: 'one_prompt',
        message: `All rewrites of ${name} came out the same, so its result is about that one text, not the style. For more, give the rewriter a temperature above 0 and no seed.`,
      }),
    ),
  ]
}

/** Arms that differ only in their agent are meant to get the same text. */
function meantToDiffer(a: StoredArm, b: StoredArm): boolean {
  const condition = (arm: StoredArm) => JSON.stringify([arm.settings.spec, restyleOf(arm).style])
  return condition(a) !== condition(b)
}

function likenessOf(a: StoredPrompts['texts'], b: StoredPrompts['texts']): number {
  const size = Math.min(TEXTS_COMPARED, Math.max(a.length, b.length))
  const nth = (texts: typeof a, index: number) => texts[index % texts.length]?.text ?? ''
  return mean(Array.from({ length: size }, (_, index) => likeness(nth(a, index), nth(b, index))))
}

function identical(a: StoredPrompts[], b: StoredPrompts[]): boolean {
  const texts = (cells: StoredPrompts[]) => String(cells.map(({ texts }) => texts[0]?.text.trim()))
  return texts(a) === texts(b)
}
