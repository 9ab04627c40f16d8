import { z } from 'zod'
import { MAX_TIMER_MS } from '../awake.ts'

export const text = z.string().min(1)

export const positiveInt = z.int().positive()

export const milliseconds = z.number().positive().max(MAX_TIMER_MS)

/** One path, or a list of them. `what` says what each names. */
export const pathList = (what: string) =>
  z
    .union([text, z.array(text)], { error: `Give the path of ${what}, or a list of them.` })
    .transform((paths) => [paths].flat())
