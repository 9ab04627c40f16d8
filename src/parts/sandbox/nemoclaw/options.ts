import { z } from 'zod'
import { strict } from '../../../base/input/check.ts'

export interface NemoclawOptions {
  /** Wipes a sandbox between trials, instead of onboarding a new one. */
  reuse?: boolean
  /** `provider/name` to onboard with, for agents that have no model of their own. */
  model?: string
  /** The program. Default: the one on `PATH`. */
  path?: string
}

export const nemoclawSchema = strict({
  reuse: z.boolean().default(false),
  model: z.string().min(1).optional(),
  path: z.string().min(1).optional(),
})

export type NemoclawSettings = z.output<typeof nemoclawSchema>
