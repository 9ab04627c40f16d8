import { spawn, spawnSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import type { Socket } from 'node:net'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { requireRoom } from '../../base/files/room.ts'
import { quote } from '../../base/shell.ts'
import { closeOf } from './child.ts'
import { isRescuePending, PACK_HERE } from './rescuer.ts'
import type { RescuePlan } from './sandbox.ts'

// Unlike fs.rm, this copes with locked folders and with paths too deep to name.
const REMOVE = 'rm -rf "$1" || { chmod -R u+rwX "$1"; rm -rf "$1"; }'
const ENV = { PATH: '/usr/bin:/bin' }

const doomed = new Set<string>()
let janitor: Socket | undefined
let root: string | undefined
let shortRoot: string | undefined

/** This process's temporary folder, which goes away however the process ends. */
export function scratchRoot(): string {
  if (root) return root
  const path = join(realpathSync(tmpdir()), `vitest-trials-${randomBytes(6).toString('hex')}`)
  removeAtExit(path)
  mkdirSync(path, { mode: 0o700 })
  root = path
  return path
}

export function removeAtExit(path: string): void {
  if (doomed.has(path)) return
  doomed.add(path)
  janitor ??= startJanitor()
  janitor.write(`set -- "$@" ${quote(path)}\n`)
}

/** For a workspace in the temporary folder, which is a path or an open folder. */
export function rescueFromScratch(workspace: string | number): RescuePlan {
  const open = typeof workspace === 'number'
  const enter = open
    ? 'cd /proc/self/fd/4/.'
    : `[ ! -L ${quote(workspace)} ] && cd ${quote(workspace)}`
  // The janitor waits for all who hold its stdin.
  const hold = [janitor as Socket, ...(open ? [workspace] : [])]
  return { line: `${enter} && {\n${PACK_HERE}\n}`, gives: 'archive', hold }
}

/** A new folder whose path leaves room for a socket's name, since macOS allows 104 bytes for both. */
export function shortFolder(): string {
  if (!shortRoot) {
    const path = join(realpathSync('/tmp'), `vt-${randomBytes(6).toString('hex')}`)
    removeAtExit(path)
    mkdirSync(path, { mode: 0o700 })
    shortRoot = path
  }
  return mkdtempSync(`${shortRoot}/`)
}

/** Nothing of ours runs after SIGKILL, but this shell sees its stdin close. */
function startJanitor(): Socket {
  const shell = spawn('/bin/sh', {
    cwd: '/',
    env: ENV,
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  })
  shell.on('error', () => {}).unref()
  const script = (shell.stdin as Socket).on('error', () => {}).unref()
  // It tries again because an agent may still be writing while it dies.
  script.write(`remove() { for _ in 1 2 3; do ${REMOVE} && break; sleep 1; done; }
trap 'for path do remove "$path"; done' EXIT\n`)
  process.once('exit', () => isRescuePending() || doomed.forEach(removeAtOnce))
  return script
}

/** Hands `build` a new folder, and takes it away again if `build` fails. */
export async function inScratchFolder<T>(build: (folder: string) => Promise<T>): Promise<T> {
  requireRoom(dirname(scratchRoot()), 'the sandboxes (TMPDIR)')
  const folder = mkdtempSync(join(scratchRoot(), 'box-'))
  try {
    return await build(folder)
  } catch (error) {
    await removeFolder(folder)
    throw error
  }
}

/** Other trials go on meanwhile. A `large` folder goes faster in a process of its own. */
export async function removeFolder(path: string, { large = false } = {}): Promise<void> {
  const byShell = () =>
    closeOf(spawn('/bin/sh', ['-c', REMOVE, 'sh', path], { env: ENV, stdio: 'ignore' }))
  await (large ? byShell() : rm(path, { recursive: true, force: true }).catch(byShell))
}

function removeAtOnce(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true })
  } catch {
    spawnSync('/bin/sh', ['-c', REMOVE, 'sh', path], { env: ENV, stdio: 'ignore' })
  }
}
