import { z } from 'zod'
import { MAX_TIMER_MS } from '../deadline.ts'
import { staysInside } from '../files/paths.ts'
import { check, strict, unsupported } from '../input/check.ts'
import { suggest } from '../input/suggest.ts'
import { A_FUNCTION, type DeclaredArm } from './options.ts'

const SANDBOXES = ['auto', 'local', 'host'] as const

const text = z.string().min(1)
const count = z.int().positive()
const duration = z.number().positive().max(MAX_TIMER_MS)
const dollars = z.number().nonnegative()

export const sandboxSchema = z.enum(SANDBOXES, {
  error: ({ input }) =>
    input === 'docker' || input === 'nemoclaw'
      ? `This version does not support it. Use one of: ${SANDBOXES.join(', ')}.`
      : suggest(String(input), SANDBOXES),
})

const builtinSchema = strict({
  kind: z.literal('builtin'),
  model: z.union([text, strict({ kind: z.literal('scripted'), path: text })], {
    error: 'Give "provider/name", such as "anthropic/claude-sonnet-4-6", or scripted(path).',
  }),
  baseUrl: text.optional(),
  temperature: z.number().min(0).max(2).optional(),
  seed: z.int().optional(),
  contextTokens: count.optional(),
  stallMs: duration.optional(),
  system: text.optional(),
  maxOutputTokens: count.default(16_384),
  commandTimeMs: duration.default(120_000),
  price: strict({
    input: dollars,
    output: dollars,
    cacheRead: dollars.optional(),
    cacheWrite: dollars.optional(),
  }).optional(),
})

const AGENTS = 'Use builtin({ model }), command({ run }), custom(path), reference() or idle().'

const agentSchema = z.discriminatedUnion(
  'kind',
  [
    builtinSchema,
    strict(
      { kind: z.literal('command'), run: text },
      unsupported('mount', 'env', 'secrets', 'model'),
    ),
    strict({ kind: z.literal('custom'), path: text }),
    strict({ kind: z.literal('reference') }),
    strict({ kind: z.literal('idle') }),
  ],
  { error: AGENTS },
)

const TIME_HINT = 'Use limits: { timeMs }.'

const limitsSchema = strict(
  {
    timeMs: duration.default(300_000),
    tokens: count.optional(),
    iterations: count.optional(),
    costUsd: z.number().positive().optional(),
  },
  { timeout: TIME_HINT, timeoutMs: TIME_HINT },
)

const armSchema = strict(
  {
    task: z.union([text, z.array(text).min(1)], {
      error: 'Give a task folder, a glob, or a list of them.',
    }),
    agent: agentSchema,
    n: count.max(100_000).default(20),
    spec: text.default('spec.md'),
    prompt: z
      .union([text, z.object({ kind: z.literal(A_FUNCTION.kind) })], {
        error: 'Give text, or a function from the spec to text.',
      })
      .optional(),
    files: z
      .record(z.string().refine(staysInside), z.string(), {
        error: ({ code }) =>
          code === 'invalid_key' ? 'Give a plain path inside the workspace.' : undefined,
      })
      .superRefine((files, context) => {
        const paths = Object.keys(files)
        const both = paths.find((path) => paths.some((other) => other.startsWith(`${path}/`)))
        if (both) context.addIssue(`That makes "${both}" both a file and a folder.`)
      })
      .default({}),
    sandbox: sandboxSchema.optional(),
    limits: limitsSchema.prefault({}),
  },
  {
    ...unsupported('claim', 'answer', 'harness'),
    ...Object.fromEntries(['timeout', 'timeoutMs', 'timeMs'].map((key) => [key, TIME_HINT])),
    ...Object.fromEntries(['runs', 'repeats', 'trials'].map((key) => [key, 'Did you mean "n"?'])),
    model: 'It belongs to the agent: agent: builtin({ model }).',
  },
)

/** An arm's options, checked and with every default filled in. */
export type ArmSettings = z.output<typeof armSchema>
export type BuiltinSettings = z.output<typeof builtinSchema>

export function parseArm({ name, options }: DeclaredArm): ArmSettings {
  return check(armSchema, options, () => `Arm "${name}"`)
}
