import { execFileSync } from 'node:child_process'
import { randomInt } from 'node:crypto'

/** A long `sleep` that no other test or program runs, and a count of those now alive. */
export function uniqueSleep() {
  const line = `sleep 60.${randomInt(1e8, 1e9)}`
  const alive = () =>
    execFileSync('ps', ['-A', '-o', 'args='], { encoding: 'utf8' })
      .split('\n')
      .filter((args) => args.trim() === line).length
  return { line, alive }
}
