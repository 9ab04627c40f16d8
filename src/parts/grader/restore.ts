// Takes an agent's edits to tests and to their settings out of the files that are graded.
import { isInstalled } from '../../base/files/installed.ts'
import {
  type Entry,
  fileEntry,
  overlay,
  sameEntry,
  type Tree,
  textAt,
} from '../../base/files/tree.ts'

/**
 * Makes one file of the author's settings or tests and the agent's other edits. A text is undefined
 * where that side has no such file, and so is the result where there should be none.
 */
export type FileMerge = (
  authors: string | undefined,
  agents: string | undefined,
) => string | undefined

/** Whose version of a file is graded. A file that holds something of both is merged. */
export type Ownership = 'author' | 'agent' | FileMerge

/** What is put back has no modification time, so it counts as newer than anything built from it. */
export function restoreAuthorsFiles(
  workspace: Tree,
  authors: Tree,
  ownerOf: (path: string) => Ownership,
): Tree {
  const kept = new Map(workspace)
  const restored = new Map<string, Entry>()
  for (const path of new Set([...workspace.keys(), ...authors.keys()])) {
    const [theirs, own] = [authors.get(path), workspace.get(path)]
    if (isInstalled(path) || (own?.type === 'folder' && theirs?.type === 'folder')) continue
    const owner = ownerOf(path)
    if (owner === 'author') {
      kept.delete(path)
      if (theirs) restored.set(path, { ...theirs, mtime: undefined })
    } else if (owner !== 'agent' && !(own && sameEntry(own, theirs))) {
      const agents = textAt(workspace, path)
      const merged = owner(textAt(authors, path), agents)
      // A link could lead to settings that the merge has not seen.
      if (merged === agents && (own?.type !== 'link' || merged !== undefined)) continue
      const executable = own?.type === 'file' && own.executable
      restored.set(path, merged === undefined ? { type: 'absent' } : fileEntry(merged, executable))
    }
  }
  return overlay(kept, restored)
}
