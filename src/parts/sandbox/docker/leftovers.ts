import { existsSync, readlinkSync } from 'node:fs'
import { hostname } from 'node:os'
import { withDeadline } from '../../../base/deadline.ts'
import { hashData } from '../../../base/hash.ts'
import { isGone } from '../child.ts'
import type { Engine } from './engine.ts'

const LABEL = 'vitest-trials'
const RESCUE_MS = 120_000
const NAMESPACE = '/proc/self/ns/pid'

// A process id means something only on one machine, and in one of its containers.
const here = hashData([hostname(), existsSync(NAMESPACE) && readlinkSync(NAMESPACE)]).slice(0, 16)

/** Says that a container is ours, and which process is using it. */
export const OWNER_LABEL = `${LABEL}=${here}:${process.pid}`

/** Removes our containers that have stopped, or whose process here is gone. */
export async function removeLeftovers(engine: Engine, signal: AbortSignal): Promise<void> {
  const listed = await engine.run(['ps', '--all', '--quiet', '--filter', `label=${LABEL}`], signal)
  const ids = listed.stdout.split(/\s+/).filter(Boolean)
  if (ids.length === 0) return
  const format = `{{.Id}}:{{.State.Status}}:{{index .Config.Labels "${LABEL}"}}`
  const { stdout } = await engine.run(['container', 'inspect', '--format', format, ...ids], signal)
  const left = stdout.split('\n').flatMap((line) => {
    const [id = '', status = '', machine, pid] = line.split(':')
    const isOrphan = machine === here && isGone(Number(pid))
    return isOrphan || /exited|dead|stopped/.test(status) ? { id, status } : []
  })
  if (left.length === 0) return
  // One that still runs is held by a rescuer, and ends by itself once its work is saved.
  const held = left.filter(({ status }) => status === 'running').map(({ id }) => id)
  if (held.length > 0)
    await withDeadline(signal, RESCUE_MS, (deadline) => engine.run(['wait', ...held], deadline))
  await engine.run(['rm', '--force', '--volumes', ...left.map(({ id }) => id)], signal)
}
