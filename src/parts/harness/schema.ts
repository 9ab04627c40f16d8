import { z } from 'zod'
import { strict } from '../../base/input/check.ts'
import { text } from '../../base/input/values.ts'

const featureSchema = z.union([
  text.transform((description) => ({ id: undefined, description, tests: undefined })),
  strict({
    id: text.optional(),
    description: text,
    tests: z.union([text.transform((one) => [one]), z.array(text)]).optional(),
  }),
])

const featureListSchema = strict({
  kind: z.literal('featureList'),
  features: z.array(featureSchema).min(1).optional(),
})

const HINT = 'Use featureList(), or give the path of a module.'

export const harnessSchema = z.union(
  [
    text.transform((path) => ({ kind: 'custom' as const, path })),
    z.discriminatedUnion(
      'kind',
      [featureListSchema, strict({ kind: z.literal('custom'), path: text })],
      { error: HINT },
    ),
  ],
  { error: HINT },
)

export type HarnessSettings = z.output<typeof harnessSchema>
export type FeatureListSettings = z.output<typeof featureListSchema>
