// Chooses overlay mounts for layers where this kernel and file system allow them.
import { writeTree } from '../../../base/files/disk.ts'
import { treeOf } from '../../../base/files/tree.ts'
import { hasLayerFolder } from '../layers.ts'
import type { SandboxProvider } from '../sandbox.ts'
import { inScratchFolder, removeFolder } from '../scratch.ts'

/** `copying` serves where none of the `mounting` providers works, and where there is no layer. */
export function withOverlays(
  copying: SandboxProvider,
  mounting: SandboxProvider[],
): SandboxProvider {
  let chosen: Promise<SandboxProvider | undefined> | undefined
  async function choose() {
    for (const provider of mounting) {
      if (await mountsOverlays(provider).catch(() => false)) return provider
    }
    return undefined
  }
  return {
    ...copying,
    async create(contents, signal) {
      if (hasLayerFolder(contents)) {
        chosen ??= choose()
        // The project's file system may be one that no overlay can rest on.
        const mounted = await (await chosen)?.create(contents, signal).catch(() => undefined)
        if (mounted) return mounted
      }
      return copying.create(contents, signal)
    },
  }
}

/** Without extended attributes an overlay mounts, but a deleted folder can't be made again. */
function mountsOverlays(provider: SandboxProvider): Promise<boolean> {
  return inScratchFolder(async (folder) => {
    const tree = treeOf({ 'folder/old': '' })
    writeTree(folder, tree)
    const layers = { workspace: { folder, tree } }
    const sandbox = await provider.create({ workspace: new Map(), layers })
    try {
      await sandbox.exec({ run: 'rm -r folder && mkdir folder && : > folder/new' })
      return [...(await sandbox.copyOut()).keys()].join() === 'folder/new'
    } finally {
      await sandbox.close()
      await removeFolder(folder)
    }
  })
}
