import { z } from 'zod'
import { staysInside } from '../base/files/paths.ts'
import { strict } from '../base/input/check.ts'
import { text } from '../base/input/values.ts'

export const workspacePath = z
  .string()
  .transform((path) => path.replace(/^\.\/|\/$/g, ''))
  .refine(staysInside, 'Give a plain path inside the workspace.')

export const checksSchema = strict({
  files: z.array(workspacePath).min(1).optional(),
  lint: text.optional(),
})

export type CheckSettings = z.output<typeof checksSchema>
