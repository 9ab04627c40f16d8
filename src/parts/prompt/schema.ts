import { z } from 'zod'
import { strict } from '../../base/input/check.ts'
import { suggest } from '../../base/input/suggest.ts'
import { milliseconds, positiveInt, text } from '../../base/input/values.ts'
import { STYLE_NAMES } from '../../data/arm.ts'
import { ownModel } from '../provider/schema.ts'

const styleSchema = z.union(
  [z.enum(STYLE_NAMES), strict({ instructions: text, lossy: z.boolean().optional() })],
  {
    error: ({ input }) =>
      `${suggest(String(input), STYLE_NAMES)} For a style of your own, give { instructions }.`,
  },
)

const { model, ...ofModel } = ownModel

export const restyleSchema = strict(
  {
    kind: z.literal('restyle'),
    style: styleSchema,
    model: model.optional(),
    ...ofModel,
    maxOutputTokens: positiveInt.default(8192),
    timeMs: milliseconds.default(600_000),
    per: z.enum(['trial', 'arm']).default('trial'),
    terms: z.array(text).default([]),
  },
  { provider: 'Put it in the model: "ollama/qwen3.5:9b".', url: 'Did you mean "baseUrl"?' },
).superRefine((settings, context) => {
  if (settings.model) return
  const stray = Object.keys(ofModel).find((key) => key in settings)
  if (!stray && typeof settings.style === 'string') return
  const message = `${stray ?? 'A style of your own'} needs one. Give restyle() a model second.`
  context.addIssue({ code: 'custom', path: ['model'], input: undefined, message })
})

export type RestyleSettings = z.output<typeof restyleSchema>
