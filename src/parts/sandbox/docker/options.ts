import { z } from 'zod'
import { strict } from '../../../base/input/check.ts'

export interface DockerOptions {
  /** For tasks that name no image and have no Dockerfile. Default: one that we build. */
  image?: string
  /** `docker`, `podman`, or the path of either. Default: the first of the two that answers. */
  engine?: string
  /** Default 2, or all that the engine has if that is fewer. */
  cpus?: number
  /** The memory limit in MiB, with no swap. Default 4,096. */
  memoryMb?: number
  /** Processes and threads. Default 2,048. */
  processes?: number
  /** The engine's network for builds, setups and `network: true`. Default: the engine's own. */
  network?: string
}

const name = z.string().regex(/^[^-\s]/, 'It must be a name.')

export const dockerSchema = strict(
  {
    image: name.optional(),
    engine: name.optional(),
    cpus: z.number().min(0.01).optional(),
    memoryMb: z.int().min(16).default(4096),
    processes: z.int().min(32).default(2048),
    network: name.optional(),
  },
  { memory: 'Did you mean "memoryMb"?', pids: 'Did you mean "processes"?' },
)

export type DockerSettings = z.output<typeof dockerSchema>
