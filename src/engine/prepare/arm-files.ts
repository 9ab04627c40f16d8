import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { isAbsolute, posix, relative, resolve } from 'node:path'
import { explained, messageOf, SetupError } from '../../base/errors.ts'
import { readTree } from '../../base/files/disk.ts'
import { isWithin, resolveUserPath } from '../../base/files/paths.ts'
import {
  type Entry,
  fileEntry,
  overlay,
  type Tree,
  TreeError,
  treeOf,
} from '../../base/files/tree.ts'
import { Git, GitError, missingRef } from '../../base/git.ts'
import type { FileSource } from '../../data/arm.ts'
import { hasPath } from '../../parts/task/repository.ts'
import type { Task } from '../../parts/task/task.ts'

const MAX_LINKS = 8

/** An arm's `files` as a tree. A source that is a folder brings all that it holds. */
export async function readArmFiles(
  files: Record<string, string | FileSource | null>,
  root: string,
  env: NodeJS.ProcessEnv,
): Promise<Tree> {
  let tree: Tree = new Map()
  for (const [place, source] of Object.entries(files)) {
    if (source === null) continue
    if (typeof source === 'string') {
      tree = overlay(tree, treeOf({ [place]: source }))
      continue
    }
    const { kind, path } = source
    const words = [...(kind === 'gitFile' ? [source.ref] : []), path].map((w) => JSON.stringify(w))
    const found = await explained(`${kind}(${words.join(', ')}): `, () =>
      kind === 'file' ? fromDisk(root, path) : fromGit(root, source.ref, path, env),
    )
    tree = overlay(tree, new Map(found.map(([below, entry]) => [posix.join(place, below), entry])))
  }
  return tree
}

/** The paths that an arm goes without. */
export const removedPaths = (files: Record<string, unknown>) =>
  Object.keys(files).filter((path) => files[path] === null)

/** An arm that goes without a file which no task has would be its own control. */
export function requireRemovable(paths: string[], tasks: Task[]): void {
  const path = paths.find((one) => !tasks.some((task) => hasPath(task, one)))
  if (path === undefined) return
  const all = new Set(tasks.flatMap(({ starter }) => [...starter.keys()]))
  const near = [...all].find(
    (own) => posix.basename(own).toLowerCase() === posix.basename(path).toLowerCase(),
  )
  throw new SetupError(
    `it goes without ${path}, but none of its tasks starts with that. ${near ? `Did you mean "${near}"?` : 'Correct the path, or remove it from files.'}`,
  )
}

/** By path below the source, which is empty for a file. */
type Found = [string, Entry][]

function fromDisk(root: string, path: string): Found {
  const file = resolveUserPath(root, path)
  if (!existsSync(file)) {
    throw new SetupError(`there is no such file. Give its path from the project root, ${root}.`)
  }
  if (isWithin(root, file)) {
    throw new SetupError('it holds the whole project, hidden tests included. Name a part of it.')
  }
  try {
    const stats = statSync(file)
    if (!stats.isFile()) return [...readTree(realpathSync(file))]
    return [['', fileEntry(readFileSync(file), (stats.mode & 0o100) !== 0)]]
  } catch (error) {
    throw new SetupError(`it can't be used: ${messageOf(error)}.`)
  }
}

async function fromGit(root: string, ref: string, given: string, env: NodeJS.ProcessEnv) {
  const git = new Git(root, env)
  try {
    const commit = await git.commitOf(ref)
    if (!commit) throw new SetupError(missingRef(ref))
    let path = relative(root, resolve(root, given))
    if (/^[./]*$/.test(path)) {
      throw new SetupError('it holds the whole project, hidden tests included. Name a part of it.')
    }
    for (let links = 0; links < MAX_LINKS; links++) {
      const tree = await git.files(commit, path)
      const entry = tree.get(path)
      if (tree.size === 0) break
      if (entry?.type !== 'link') {
        return [...tree].map(([name, one]): Found[number] => [name.slice(path.length + 1), one])
      }
      if (isAbsolute(entry.target)) break
      // CLAUDE.md is often a link to AGENTS.md, and it is the text that is being compared.
      path = posix.join(posix.dirname(path), entry.target)
    }
    throw new SetupError(
      `${ref} has no ${path}. Give its path from the project root, or leave it out of this arm's files.`,
    )
  } catch (error) {
    if (error instanceof TreeError) throw new SetupError(`it can't be used: ${error.message}.`)
    if (!(error instanceof GitError)) throw error
    throw new SetupError(`git can't read it in ${root}.\n${error.message}`)
  }
}
