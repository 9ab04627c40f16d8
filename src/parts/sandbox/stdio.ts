import { execFileSync } from 'node:child_process'
import { closeSync, constants, openSync, unlinkSync, writeFileSync } from 'node:fs'
import { Socket } from 'node:net'
import { join } from 'node:path'
import { scratchRoot } from './scratch.ts'

// Node gives a child sockets, not pipes, and /dev/stdin or /dev/stderr can't be opened on a
// socket. Agents use those all the time, so they get real pipes and files instead.

const FIFOS_PER_BATCH = 32
const spareFifos: string[] = []
let serial = 0

function newPath(): string {
  return join(scratchRoot(), `io-${++serial}`)
}

/** A pipe: the caller hands `fd` to a child and then closes it. */
export function openPipe(): { fd: number; reader: Socket } {
  if (spareFifos.length === 0) {
    const batch = Array.from({ length: FIFOS_PER_BATCH }, newPath)
    execFileSync('mkfifo', batch, { env: { PATH: `/usr/bin:/bin:${process.env.PATH}` } })
    spareFifos.push(...batch)
  }
  const path = spareFifos.pop() as string
  const readFd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK)
  try {
    const fd = openSync(path, constants.O_WRONLY)
    unlinkSync(path)
    return { fd, reader: new Socket({ fd: readFd, readable: true, writable: false }) }
  } catch (error) {
    closeSync(readFd)
    throw error
  }
}

/** A descriptor from which a child can read `content`. The caller closes it. */
export function openInput(content: string | Uint8Array): number {
  const path = newPath()
  writeFileSync(path, content)
  const fd = openSync(path, 'r')
  unlinkSync(path)
  return fd
}

/** An empty file with no name, for a child to write to. The caller closes it. */
export function openScratchFile(): number {
  const path = newPath()
  const fd = openSync(path, 'w+')
  unlinkSync(path)
  return fd
}
