import { spawn } from 'node:child_process'
import { Readable } from 'node:stream'
import { closeOf } from './child.ts'
import type { RescuePlan } from './sandbox.ts'

const LARGEST_BLOCKS = 2 ** 24

// It acts when its stdin closes without a word, as it does if we are killed.
const script = (line: string) => `read -r _ && exit
ulimit -f ${LARGEST_BLOCKS} 2>/dev/null
{ ${line}
} > "$1/part" && mv "$1/part" "$1/work" || rm -rf "$1"`

let waiting = 0

/** While a rescuer waits, no sandbox's files may be removed at exit. */
export const isRescuePending = () => waiting > 0

export interface Rescuer {
  pid: number | undefined
  /** With `rescue`, it saves the work now. Otherwise it leaves. Call this once. */
  end(rescue: boolean): Promise<unknown>
}

/** Starts a process that outlives this one, and then writes a sandbox's work to `folder/work`. */
export function startRescuer({ line, env, hold }: RescuePlan, folder: string): Rescuer {
  const child = spawn('/bin/sh', ['-c', script(line), 'sh', folder], {
    cwd: '/',
    env: { ...env, PATH: `/usr/bin:/bin:${env?.PATH ?? process.env.PATH}` },
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore', ...hold],
  })
  // Node stops reading a stream that it lends to a child, and the rescuer reads none of them.
  for (const stream of hold) if (stream instanceof Readable) stream.resume()
  const closed = closeOf(child)
  child.stdin?.on('error', () => {})
  waiting++
  return {
    pid: child.pid,
    end(rescue) {
      waiting--
      child.stdin?.end(rescue ? '' : '\n')
      return closed
    },
  }
}

/** Packs the folder that a shell is in, once the processes of its sandbox have had time to end. */
export const PACK_HERE = `sleep 0.2
find . \\( -type d ! -perm -700 -o -type f ! -perm -400 \\) -exec chmod u+rwX {} \\;
COPYFILE_DISABLE=1 tar -c --format=posix -f - .`
