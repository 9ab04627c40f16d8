import { z } from 'zod'
import { listChoices } from '../../base/words.ts'
import { judgeDescriptor } from './judge/descriptor.ts'
import { moduleScorerDescriptor } from './module.ts'
import type { ScorerDescriptor } from './scorer.ts'

/** Every kind of entry that an arm's `scorers` can have. */
const SCORERS = [moduleScorerDescriptor, judgeDescriptor]

export const scorerSchema = z.discriminatedUnion(
  'kind',
  SCORERS.map(({ schema }) => schema) as [(typeof SCORERS)[number]['schema']],
  { error: `Use ${listChoices(SCORERS.map(({ usage }) => usage))}.` },
)

export type ScorerSettings = z.output<typeof scorerSchema>

export const scorerDescriptor = ({ kind }: ScorerSettings) =>
  SCORERS.find((one) => one.kind === kind) as ScorerDescriptor

export async function loadScorers(
  all: ScorerSettings[] = [],
  root: string,
  env: NodeJS.ProcessEnv,
) {
  const loaded = await Promise.all(all.map((one) => scorerDescriptor(one).load(one, root, env)))
  return {
    scorers: loaded.filter((one) => 'score' in one),
    judges: loaded.filter((one) => 'questionsOn' in one),
  }
}
