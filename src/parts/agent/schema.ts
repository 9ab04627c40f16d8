import { z } from 'zod'
import { strict } from '../../base/input/check.ts'
import { envSchema, secretsSchema } from '../../base/input/secrets.ts'
import { milliseconds, positiveInt, text } from '../../base/input/values.ts'

const dollars = z.number().nonnegative()

const MODEL = 'Give "provider/name", such as "anthropic/claude-sonnet-4-6"'

const endpoint = {
  baseUrl: text.optional(),
  price: strict({
    input: dollars,
    output: dollars,
    cacheRead: dollars.optional(),
    cacheWrite: dollars.optional(),
  }).optional(),
}

/** A model that we call ourselves, and so can sample as the user says. */
export const ownModel = {
  model: z.union([text, strict({ kind: z.literal('scripted'), path: text })], {
    error: `${MODEL}, or scripted(path).`,
  }),
  ...endpoint,
  temperature: z.number().min(0).max(2).optional(),
  seed: z.int().optional(),
  contextTokens: positiveInt.optional(),
  stallMs: milliseconds.optional(),
}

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
  add: z
    .union([text, z.array(text)], { error: 'Give the path of a module, or a list of them.' })
    .transform((paths) => [paths].flat())
    .default([]),
}).refine(({ narrator, feedback }) => !narrator || feedback === 'narrated', {
  path: ['narrator'],
  error: 'Only feedback: "narrated" uses one. Remove it from this arm.',
})

const builtinSchema = strict({
  kind: z.literal('builtin'),
  ...ownModel,
  system: text.optional(),
  tools: toolsSchema.prefault({}),
  maxOutputTokens: positiveInt.default(16_384),
  commandTimeMs: milliseconds.default(120_000),
})

const gatewayModel = z
  .string({
    error: ({ input }) => (input ? 'Only builtin() can play a scripted model.' : `${MODEL}.`),
  })
  .min(1)

const commandSchema = strict({
  kind: z.literal('command'),
  run: text,
  mount: z
    .union([text, z.array(text)], {
      error: 'Give the path of a file or folder, or a list of them.',
    })
    .transform((paths) => [paths].flat())
    .default([]),
  env: envSchema,
  secrets: secretsSchema,
  model: gatewayModel.optional(),
  ...endpoint,
}).superRefine(({ model, baseUrl, price }, context) => {
  const path = [baseUrl ? 'baseUrl' : 'price']
  const message = 'It belongs to a model. Give the command one, or remove it.'
  if (!model && (baseUrl || price)) context.addIssue({ code: 'custom', path, input: '…', message })
})

const cliSchema = strict(
  {
    kind: z.enum(['openclaw', 'claudeCode', 'codex']),
    model: gatewayModel,
    ...endpoint,
    args: z.array(z.string()).default([]),
    env: envSchema,
    path: text.optional(),
    version: text.optional(),
    node: text.optional(),
  },
  Object.fromEntries(
    ['bin', 'binary', 'command', 'executable', 'program'].map((key) => [
      key,
      'Did you mean "path"?',
    ]),
  ),
)

export const agentSchema = z.discriminatedUnion(
  'kind',
  [
    builtinSchema,
    cliSchema,
    commandSchema,
    strict({ kind: z.literal('custom'), path: text }),
    strict({ kind: z.literal('reference') }),
    strict({ kind: z.literal('idle') }),
  ],
  {
    error:
      'Use builtin({ model }), claudeCode({ model }), codex({ model }), openclaw({ model }), command({ run }), custom(path), reference() or idle().',
  },
)

export type AgentSettings = z.output<typeof agentSchema>
export type BuiltinSettings = z.output<typeof builtinSchema>
export type ToolSettings = z.output<typeof toolsSchema>
export type CommandSettings = z.output<typeof commandSchema>
export type CliSettings = z.output<typeof cliSchema>
