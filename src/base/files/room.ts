import { statfsSync } from 'node:fs'
import { SetupError } from '../errors.ts'

const LEAST_MEBIBYTES = 16

/** Some network file systems tell no size at all, and count as endless. */
export function freeMebibytes(folder: string): number {
  const { blocks, bavail, bsize } = statfsSync(folder)
  return blocks === 0 ? Infinity : (bavail * bsize) / 2 ** 20
}

/** On a full disk, an agent would fail through no fault of its own, or its work could not be kept. */
export function requireRoom(folder: string, purpose: string): void {
  const free = freeMebibytes(folder)
  if (free >= LEAST_MEBIBYTES) return
  throw new SetupError(
    `The disk of ${folder}, which holds ${purpose}, is full: it has ${Math.floor(free)} MiB free, and a trial needs ${LEAST_MEBIBYTES}. Free some space.`,
  )
}

export const isNearlyFull = (folder: string) => freeMebibytes(folder) < LEAST_MEBIBYTES
