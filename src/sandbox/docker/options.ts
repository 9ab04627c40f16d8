import { z } from 'zod'
import { strict } from '../../input/check.ts'

export interface DockerOptions {
  /** For tasks that name no image and have no Dockerfile. Default: one that we build. */
  image?: string
}

export const dockerSchema = strict({ image: z.string().min(1).optional() })

export type DockerSettings = z.output<typeof dockerSchema>
