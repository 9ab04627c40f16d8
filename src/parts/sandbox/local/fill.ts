// Puts the workspace and HOME of a mount plan in place, whether they are copies or overlays.

import { lstatSync } from 'node:fs'
import { type FileHandle, open } from 'node:fs/promises'
import { join } from 'node:path'
import { runInSlices } from '../../../base/files/steps.ts'
import { filterTree, isAtOrBelow } from '../../../base/files/tree.ts'
import { writeFolder } from '../../../base/files/write-folder.ts'
import { copyInto, type HostFiles, hasLayerFolder, readerOf } from '../layers.ts'
import type { SandboxContents } from '../sandbox.ts'
import { removeFolder, rescueFromScratch } from '../scratch.ts'
import type { Namespaces } from './namespaces.ts'
import { type Bind, INSIDE, type MountPlan } from './plan.ts'

type Started = Awaited<ReturnType<Namespaces['start']>>

/** `start` mounts the plan. A copy is made before that, and an overlay is written to after. */
export async function fillMounts(
  scratch: string,
  { binds }: MountPlan,
  contents: SandboxContents,
  start: () => Promise<Started>,
): Promise<Started & { files: HostFiles }> {
  const { workspace: tree, layers, readOnly = [] } = contents
  const bindAt = (path: string) => binds.find(({ to }) => to === path) as Bind
  const [workspace, home] = [bindAt(INSIDE.workspace), bindAt(INSIDE.home)]
  const remove = () => removeFolder(scratch, { large: hasLayerFolder(contents) })
  if (!home.overlay) await copyInto(home.from, layers?.home)
  if (!workspace.overlay) {
    const read = await copyInto(workspace.from, layers?.workspace, tree)
    const rescuePlan = () => rescueFromScratch(workspace.from)
    return { ...(await start()), files: { folder: scratch, read, remove, rescuePlan } }
  }

  const isLocked = (path: string) => readOnly.some((folder) => isAtOrBelow(path, folder))
  await runInSlices(writeFolder(workspace.from, filterTree(tree, isLocked)))
  const started = await start()
  // The handle keeps the mount alive for reading, after the sandbox's processes have ended.
  let mount: FileHandle | undefined
  try {
    mount = await open(`/proc/${started.pid}/root${INSIDE.workspace}`)
    const merged = `/proc/self/fd/${mount.fd}/.`
    // It is written through the mount, so that the kernel records deletions in its own way.
    await runInSlices(
      writeFolder(
        merged,
        filterTree(tree, (path) => !isLocked(path)),
      ),
    )
    // Any change at or below a path brings that path into the upper folder.
    const isUntouched = (path: string) =>
      !lstatSync(join(workspace.from, path), { throwIfNoEntry: false })
    const unmount = mount.close.bind(mount)
    const { fd } = mount
    const files = {
      folder: scratch,
      read: readerOf(merged, isUntouched),
      rescuePlan: () => rescueFromScratch(fd),
      remove: () => unmount().finally(remove),
    }
    return { ...started, files }
  } catch (error) {
    started.child.stdin?.end()
    await mount?.close()
    throw error
  }
}
