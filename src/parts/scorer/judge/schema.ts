import { z } from 'zod'
import { strict } from '../../../base/input/check.ts'
import { positiveInt, text } from '../../../base/input/values.ts'
import { ownModel } from '../../provider/schema.ts'

const optionsSchema = strict(
  {
    ...ownModel,
    rubric: z.string().trim().min(1).optional(),
    expectations: z.boolean().optional(),
    repeats: positiveInt.max(10).default(1),
    labels: text.optional(),
    maxOutputTokens: positiveInt.default(4096),
  },
  { criteria: 'Did you mean "rubric"?', prompt: 'Did you mean "rubric"?' },
).superRefine(({ rubric, expectations }, context) => {
  if (Boolean(rubric) !== Boolean(expectations)) return
  const message = rubric
    ? 'It does not go with "expectations". Give each a judge of its own.'
    : 'Say in it what the work must be like to pass.'
  context.addIssue({ code: 'custom', path: ['rubric'], input: rubric, message })
})

// `judge()` gives a rate that has these options too, so that one value serves in an arm and a gate.
export const judgeSchema = z.object({ kind: z.literal('rate'), name: text, judge: optionsSchema })

export type JudgeSettings = z.output<typeof judgeSchema>
