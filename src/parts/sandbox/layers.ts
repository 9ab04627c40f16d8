// Puts a sandbox's files in folders of this machine, over copies of the layers that they rest on.

import { lstatSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { childrenIn } from '../../base/files/intake.ts'
import { type ReadOptions, readFolder } from '../../base/files/read-folder.ts'
import { runInSlices } from '../../base/files/steps.ts'
import { overlay, parentsOf, type Tree } from '../../base/files/tree.ts'
import { writeFolder } from '../../base/files/write-folder.ts'
import { runProgram } from '../../base/program.ts'
import type { Layer, RescuePlan, Sandbox, SandboxContents } from './sandbox.ts'
import { removeFolder, rescueFromScratch, shortFolder } from './scratch.ts'

// A file's change time comes from a clock that lags by up to one tick of the kernel's.
const CLOCK_TICK_MS = 20
const LONGEST_TMPDIR = 50

/** A sandbox's files on this machine. */
export interface HostFiles {
  folder: string
  rescuePlan(): RescuePlan
  /** Reads the workspace. */
  read: Sandbox['copyOut']
  remove(): Promise<void>
}

/** Makes `workspace`, `home` and `support` in `scratch`, and a `tmp`, for a sandbox without mounts. */
export async function layOutFolders(
  scratch: string,
  contents: SandboxContents,
): Promise<HostFiles & { tmp: string }> {
  const { workspace, support, layers } = contents
  const read = await copyInto(join(scratch, 'workspace'), layers?.workspace, workspace)
  await copyInto(join(scratch, 'home'), layers?.home)
  await copyInto(join(scratch, 'support'), undefined, support)
  const inside = join(scratch, 'tmp')
  const tmp = Buffer.byteLength(inside) > LONGEST_TMPDIR ? shortFolder() : inside
  mkdirSync(tmp, { recursive: true })
  return {
    folder: scratch,
    tmp,
    read,
    rescuePlan: () => rescueFromScratch(join(scratch, 'workspace')),
    async remove() {
      if (tmp !== inside) await removeFolder(tmp)
      await removeFolder(scratch, { large: hasLayerFolder(contents) })
    },
  }
}

export const hasLayerFolder = ({ layers }: SandboxContents) =>
  Boolean(layers?.workspace?.folder ?? layers?.home?.folder)

/** A layer and the files over it as one tree, for a sandbox that gets its files in an archive. */
export const flattened = (layer: Layer | undefined, tree: Tree = new Map()) =>
  layer ? overlay(layer.tree, tree) : tree

/** Fills a new folder, and gives the way to read it back. */
export async function copyInto(
  folder: string,
  layer: Layer | undefined,
  tree: Tree = new Map(),
): Promise<Sandbox['copyOut']> {
  if (!layer?.folder) {
    await runInSlices(writeFolder(folder, flattened(layer, tree)))
    return readerOf(folder)
  }
  mkdirSync(folder, { recursive: true })
  // GNU's cp makes reflinks where the file system has them.
  await runProgram('cp', ['-a', `${layer.folder}/.`, folder], { env: process.env })
  const copiedAt = Date.now() - CLOCK_TICK_MS
  const inodeOf = (path: string) => lstatSync(join(folder, path)).ino
  const inodes = new Map([...childrenIn(layer.tree).keys()].map((path) => [path, inodeOf(path)]))
  await runInSlices(writeFolder(folder, tree))
  // No command can set a change time back, but moving a folder leaves those of its files alone.
  const unmoved = new Map<string, boolean>()
  return readerOf(folder, (path, stats) => {
    const parent = parentsOf(path).at(-1) ?? ''
    if (!unmoved.has(parent)) unmoved.set(parent, inodes.get(parent) === inodeOf(parent))
    return Boolean(unmoved.get(parent)) && !stats().isDirectory() && stats().ctimeMs < copiedAt
  })
}

export function readerOf(
  folder: string,
  isUntouched?: ReadOptions['isUntouched'],
): Sandbox['copyOut'] {
  return (intake) => runInSlices(readFolder(folder, { unlock: true, intake, isUntouched }))
}
