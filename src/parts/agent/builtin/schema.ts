import { z } from 'zod'
import { strict } from '../../../base/input/check.ts'
import { milliseconds, pathList, positiveInt, text } from '../../../base/input/values.ts'
import { ownModel } from '../../provider/schema.ts'
import { CLI_ONLY } from '../cli/schema.ts'

const toolsSchema = strict({
  intent: z
    .preprocess(
      (given) => (given === true ? 'field' : given === false ? 'none' : given),
      z.enum(['none', 'field', 'comment']),
    )
    .default('none'),
  feedback: z.enum(['raw', 'structured', 'narrated']).default('narrated'),
  descriptions: z.record(z.string(), text).default({}),
  narrator: z.string('Give the path of a module.').min(1).optional(),
  add: pathList('a module').default([]),
}).refine(({ narrator, feedback }) => !narrator || feedback === 'narrated', {
  path: ['narrator'],
  error: 'Only feedback: "narrated" uses one. Remove it from this arm.',
})

export const builtinSchema = strict(
  {
    kind: z.literal('builtin'),
    ...ownModel,
    system: text.optional(),
    tools: toolsSchema.prefault({}),
    maxOutputTokens: positiveInt.default(16_384),
    commandTimeMs: milliseconds.default(120_000),
  },
  CLI_ONLY,
)

export type BuiltinSettings = z.output<typeof builtinSchema>
export type ToolSettings = z.output<typeof toolsSchema>
