// Carries files from an agent's container to a Harbor verifier that has a container of its own.
import { posix } from 'node:path'
import picomatch from 'picomatch'
import {
  filterTree,
  movedInto,
  overlay,
  parentsOf,
  type Tree,
  TreeError,
} from '../../base/files/tree.ts'
import { quote } from '../../base/shell.ts'
import type { Sandbox } from '../sandbox/sandbox.ts'
import type { Artifact } from '../task/task.ts'

/**
 * Gives support files, and the line that copies them into place. The engine reads them, so no program
 * of the agent's has a say. Gives a sentence where they are too large.
 */
export async function collectArtifacts(sandbox: Sandbox, artifacts: Artifact[]) {
  let files: Tree = new Map()
  const targets: [from: string, folder: string][] = []
  for (const [index, { source, exclude }] of artifacts.entries()) {
    const path = posix.resolve(sandbox.workspace, source)
    let found: Tree | undefined
    try {
      found = await sandbox.copyPath?.(path)
    } catch (error) {
      if (error instanceof TreeError) return `The artifact ${path} can't be kept: ${error.message}.`
      throw error
    }
    const excluded = picomatch(
      exclude.map((glob) => `**/${glob.replace(/^\.\//, '')}`),
      { dot: true },
    )
    const kept = filterTree(
      found ?? new Map(),
      (name) => ![name, ...parentsOf(name)].some((at) => excluded(at)),
    )
    if (kept.size === 0) continue
    files = overlay(files, movedInto(`artifacts/${index}`, kept))
    targets.push([`artifacts/${index}/${posix.basename(path)}`, posix.dirname(path)])
  }
  const placing = ({ support }: Sandbox) =>
    targets
      .map(
        ([from, to]) =>
          `mkdir -p ${quote(to)} && cp -RP ${quote(`${support}/${from}`)} ${quote(`${to}/`)}`,
      )
      .join(' && ') || 'true'
  return { files, placing }
}
