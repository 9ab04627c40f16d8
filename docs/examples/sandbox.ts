// A sandbox that runs on this machine at a low priority. It isolates nothing.
import { spawn } from 'node:child_process'
import type { SandboxModule } from 'vitest-trials'

export default {
  isolated: false,
  start: ({ options: { niceness = 10 } }) => ({
    spawn: (line) =>
      spawn('nice', ['-n', String(niceness), 'sh', '-c', line], {
        env: { PATH: process.env.PATH },
      }),
  }),
} satisfies SandboxModule<{ niceness?: number }>
