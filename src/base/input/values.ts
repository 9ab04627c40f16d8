import { z } from 'zod'
import { MAX_TIMER_MS } from '../awake.ts'

export const text = z.string().min(1)

export const positiveInt = z.int().positive()

export const milliseconds = z.number().positive().max(MAX_TIMER_MS)
