import { z } from 'zod'
import { strict } from '../../../base/input/check.ts'
import { envSchema } from '../../../base/input/secrets.ts'
import { pathList, text } from '../../../base/input/values.ts'
import { endpointOptions, gatewayModelName } from '../../provider/schema.ts'

const PATH_HINTS = Object.fromEntries(
  ['bin', 'binary', 'command', 'executable', 'program'].map((key) => [key, 'Did you mean "path"?']),
)

export const CLI_ONLY = Object.fromEntries(
  ['skills', 'mcp', 'effort'].map((key) => [
    key,
    'Only claudeCode(), codex() and openclaw() take it. Use one of them, or remove it.',
  ]),
)

const serverSchema = z.union(
  [
    strict({
      type: z.literal('stdio').optional(),
      command: text,
      args: z.array(z.string()).optional(),
      env: envSchema,
    }),
    strict({
      type: z.enum(['http', 'sse']).optional(),
      url: z.url(),
      headers: z.record(text, z.string()).optional(),
    }),
  ],
  { error: 'Give { command, args, env }, or { url, headers }.' },
)

const serversSchema = z.record(z.string().regex(/^[a-z\d]+([_-][a-z\d]+)*$/i), serverSchema, {
  error: ({ code }) =>
    code === 'invalid_key'
      ? 'A name has letters and digits, with one - or _ between them.'
      : undefined,
})

export const cliSchema = <Kind extends string>(kind: Kind) =>
  strict(
    {
      kind: z.literal(kind),
      model: gatewayModelName,
      ...endpointOptions,
      skills: pathList('a skill’s folder').optional(),
      mcp: serversSchema.optional(),
      effort: text.optional(),
      mount: pathList('a file or folder').optional(),
      args: z.array(z.string()).default([]),
      env: envSchema,
      path: text.optional(),
      version: text.optional(),
      node: text.optional(),
    },
    {
      ...PATH_HINTS,
      mcpServers: 'Did you mean "mcp"?',
      hooks: 'Bring them in with the arm’s files, as .claude/settings.json or .codex/hooks.json.',
    },
  )

export type CliSettings = z.output<ReturnType<typeof cliSchema<string>>>
