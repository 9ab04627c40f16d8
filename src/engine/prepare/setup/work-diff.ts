// Makes the diff that shows an agent's work.
import { diffTrees } from '../../../base/files/diff.ts'
import { ignoredMatcher } from '../../../base/files/ignored.ts'
import { childrenIn } from '../../../base/files/intake.ts'
import { type Entry, filterTree, overlay, present, type Tree } from '../../../base/files/tree.ts'
import { isInGitFolder } from '../../../parts/task/repository.ts'

export interface SetupFiles {
  /** All that the setup left under both workspaces. */
  base: Tree
  /** The small part of that, which may hold rules for git. */
  loose: Tree
  inPackages(path: string): boolean
}

/** It leaves out git's own files, the setup's packages, and new files that git would ignore. */
export function diffOfWork(before: Tree, after: Tree, setup: SetupFiles): string {
  const isWork = (path: string) => !setup.inPackages(path) && !isInGitFolder(path)
  const [given, left] = [filterTree(before, isWork), filterTree(after, isWork)]
  const isIgnored = ignoredMatcher(overlay(setup.loose, before), after)
  const shown = (tree: Tree) =>
    filterTree(present(tree), (path) => given.has(path) || !isIgnored(path))
  const base = filterTree(replacedBy(left, setup.base), isWork)
  return diffTrees(shown(overlay(base, given)), shown(overlay(base, left)))
}

/** The part of `base` that a workspace changes. The rest can be large, and needs no look. */
function replacedBy(workspace: Tree, base: Tree): Tree {
  const children = childrenIn(base)
  const replaced = new Map<string, Entry>()
  function take(path: string, withChildren: boolean): void {
    const entry = base.get(path)
    if (entry) replaced.set(path, entry)
    if (withChildren) for (const child of children.get(path) ?? []) take(child, true)
  }
  for (const [path, { type }] of workspace) take(path, type !== 'folder')
  return replaced
}
