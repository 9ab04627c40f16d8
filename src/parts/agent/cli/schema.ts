import { z } from 'zod'
import { strict } from '../../../base/input/check.ts'
import { envSchema } from '../../../base/input/secrets.ts'
import { text } from '../../../base/input/values.ts'
import { endpointOptions, gatewayModelName } from '../../provider/schema.ts'

const PATH_HINTS = Object.fromEntries(
  ['bin', 'binary', 'command', 'executable', 'program'].map((key) => [key, 'Did you mean "path"?']),
)

export const cliSchema = <Kind extends string>(kind: Kind) =>
  strict(
    {
      kind: z.literal(kind),
      model: gatewayModelName,
      ...endpointOptions,
      args: z.array(z.string()).default([]),
      env: envSchema,
      path: text.optional(),
      version: text.optional(),
      node: text.optional(),
    },
    PATH_HINTS,
  )

export type CliSettings = z.output<ReturnType<typeof cliSchema<string>>>
