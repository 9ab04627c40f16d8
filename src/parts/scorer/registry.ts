import { z } from 'zod'
import { listChoices } from '../../base/words.ts'
import { moduleScorerDescriptor } from './module.ts'
import type { ScorerDescriptor } from './scorer.ts'

/** Every kind of entry that an arm's `scorers` can have. */
const SCORERS = [moduleScorerDescriptor]

export const scorerSchema = z.discriminatedUnion(
  'kind',
  SCORERS.map(({ schema }) => schema) as [(typeof SCORERS)[number]['schema']],
  { error: `Use ${listChoices(SCORERS.map(({ usage }) => usage))}.` },
)

export type ScorerSettings = z.output<typeof scorerSchema>

export const scorerDescriptor = ({ kind }: ScorerSettings) =>
  SCORERS.find((one) => one.kind === kind) as ScorerDescriptor

export const loadScorers = (all: ScorerSettings[] | undefined, root: string) =>
  Promise.all((all ?? []).map((settings) => scorerDescriptor(settings).load(settings, root)))
