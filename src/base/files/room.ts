import { statfsSync } from 'node:fs'
import { SetupError } from '../errors.ts'

const LEAST_MEBIBYTES = 16

/** On a full disk, an agent would fail through no fault of its own, or its work could not be kept. */
export function requireRoom(folder: string, purpose: string): void {
  const { blocks, bavail, bsize } = statfsSync(folder)
  const free = (bavail * bsize) / 2 ** 20
  // Some network file systems tell no size at all.
  if (blocks === 0 || free >= LEAST_MEBIBYTES) return
  throw new SetupError(
    `The disk of ${folder}, which holds ${purpose}, is full: it has ${Math.floor(free)} MiB free, and a trial needs ${LEAST_MEBIBYTES}. Free some space.`,
  )
}
