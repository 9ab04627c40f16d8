import { z } from 'zod'
import { strict } from '../../input/check.ts'

export interface NemoclawOptions {
  /** Wipes a sandbox between trials, instead of onboarding a new one. */
  reuse?: boolean
}

export const nemoclawSchema = strict({ reuse: z.boolean().default(false) })

export type NemoclawSettings = z.output<typeof nemoclawSchema>
