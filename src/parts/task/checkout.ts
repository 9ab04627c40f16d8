// Reads the files of a repository's commits, with their submodules.
import { join, posix, resolve } from 'node:path'
import { SetupError } from '../../base/errors.ts'
import {
  filterTree,
  movedInto,
  overlay,
  type Tree,
  TreeError,
  textAt,
} from '../../base/files/tree.ts'
import { GitError } from '../../base/git.ts'
import {
  type CheckoutContext,
  type FoundCommit,
  findCommit,
  isRepository,
  isUrl,
  locateRepository,
  withoutLogin,
} from './remote.ts'
import type { TaskFile } from './task-file.ts'

const LFS_POINTER = 'version https://git-lfs'
const LFS_POINTER_BYTES = 300

/** What a task takes from a repository. */
export interface Checkout {
  starter: Tree
  /** The files after the `fix`. Absent for a `workspace`. */
  fixed?: Tree
  /** The files that the setup runs on, where the `fix` names a commit for that. */
  forSetup?: Tree
  /** Clauses about what could not be had. */
  gaps: string[]
}

interface Reading extends CheckoutContext {
  /** Takes why a submodule is left empty. Undefined where none is wanted. */
  onNoSubmodule: ((clause: string) => void) | undefined
}

/** Undefined where the task names no repository. A `SetupError` from here is a clause. */
export async function checkout(
  { fix, workspace }: Pick<TaskFile, 'fix' | 'workspace'>,
  taskFolder: string,
  context: CheckoutContext,
): Promise<Checkout | undefined> {
  const source = fix ?? workspace
  if (!source) return undefined
  const place = locateRepository(source.git, taskFolder, context.root)
  const gaps: string[] = []
  function onNoSubmodule(clause: string): void {
    // A `workspace` went without its submodules once, and must not stop working for them.
    if (fix) throw new SetupError(`${clause}\nTo go without, add "submodules: false" under fix.`)
    gaps.push(clause.split('\n')[0] as string)
  }
  const reading = { ...context, onNoSubmodule: source.submodules ? onNoSubmodule : undefined }
  const read = (ref: string) =>
    explainingGit(place, ref, async () => {
      const found = await findCommit(place, ref, context)
      return { ...found, files: await filesOf(found, place, reading) }
    })

  const after = fix && (await read(fix.commit))
  const base = workspace?.ref ?? fix?.base ?? (await after?.git.parentOf(after.commit))
  if (!base) {
    throw new SetupError(
      `${fix?.commit} is a first commit, so nothing comes before it. Name a later one.`,
    )
  }
  const { files: starter } = await read(base)
  const pointers = [...starter].filter(
    ([, entry]) =>
      entry.type === 'file' &&
      entry.bytes.length < LFS_POINTER_BYTES &&
      String(entry.bytes).startsWith(LFS_POINTER),
  )
  if (pointers.length > 0) gaps.push(`Git LFS files such as ${pointers[0]?.[0]} are only pointers.`)
  const forSetup = fix?.setupAt ? (await read(fix.setupAt)).files : undefined
  return { starter, fixed: after?.files, forSetup, gaps }
}

async function explainingGit<T>(place: string, ref: string, read: () => Promise<T>): Promise<T> {
  const shown = withoutLogin(place)
  try {
    return await read()
  } catch (error) {
    if (error instanceof TreeError) {
      throw new SetupError(`${shown} can't be used at ${ref}: ${error.message}.`)
    }
    if (!(error instanceof GitError)) throw error
    throw new SetupError(
      `git can't read ${ref} of ${shown}. Check both, and your access to it.\n${error.message.replaceAll(place, shown)}`,
    )
  }
}

async function filesOf(found: FoundCommit, place: string, reading: Reading): Promise<Tree> {
  const { git, commit } = found
  let tree = withoutFixTasks(await git.files(commit, '.', withoutExperiments))
  const outside = [...tree.keys()].find((path) => path.startsWith('../'))
  if (outside) throw new TreeError(`it names ${outside}`)
  if (!reading.onNoSubmodule) return tree
  for (const submodule of await git.submodules(commit)) {
    const { id, path } = submodule
    let files: Tree | undefined
    let cause = '.gitmodules gives no URL for it that can be used.'
    for (const own of tree.has(path) ? await placesOf(submodule, found, place) : []) {
      try {
        files = await explainingGit(own, id, async () =>
          filesOf(await findCommit(own, id, reading), own, reading),
        )
        break
      } catch (error) {
        if (!(error instanceof SetupError)) throw error
        cause = error.message
      }
    }
    if (files) tree = overlay(tree, movedInto(path, files))
    else if (tree.has(path)) reading.onNoSubmodule(`its submodule ${path} can't be had: ${cause}`)
  }
  return tree
}

/** Where a submodule's commits may be: in the user's clone, and then where its URL leads. */
async function placesOf(
  { path, name, url }: { path: string; name?: string; url?: string },
  { git }: FoundCommit,
  place: string,
): Promise<string[]> {
  const remote = isUrl(place)
  const origin = remote
    ? place
    : String(await git.run(['config', '--default', place, 'remote.origin.url'])).trim()
  const [, server = '', onServer = origin] = /^([^/]*\/\/[^/]*|[^/]*:)(.*)/.exec(origin) ?? []
  const relative = url !== undefined && /^\.\.?\//.test(url)
  const named = relative ? server + posix.join(onServer, url) : url
  const clones = [join(place, path), join(place, '.git/modules', name ?? path)]
  const candidates = [...(remote ? [] : clones), ...(named ? [named] : [])]
  // A stranger's .gitmodules must not hand an agent the repositories on this machine.
  const isHere = (one: string) => !isUrl(one) || one.startsWith('file:')
  return candidates
    .filter((one) => isHere(place) || !isHere(one))
    .map((one) => (isUrl(one) ? one : resolve(remote ? '/' : place, one)))
    .filter((one) => isUrl(one) || isRepository(one))
}

/** The repository may be the project itself, whose tasks hold hidden tests and solutions. */
function withoutExperiments(paths: string[]): string[] {
  const owners = (part: RegExp) => paths.flatMap((path) => part.exec(path)?.[1] ?? [])
  const described = new Set(owners(/^(.+\/)(spec\.md|task\.yaml)$/))
  const graded = new Set(owners(/^(.+?\/)((hidden|solution)\/|solution\.patch$)/))
  const tasks = [...graded].filter((folder) => described.has(folder))
  const ours = /\.exp\.[cm]?[jt]s$|(^|\/)\.trials\//
  return paths.filter((path) => !ours.test(path) && !tasks.some((task) => path.startsWith(task)))
}

/** A task that is one commit has no folder to be known by, only a key in its `task.yaml`. */
function withoutFixTasks(tree: Tree): Tree {
  const tasks = [...tree.keys()]
    .filter((path) => path.endsWith('/task.yaml') && /^fix:/m.test(textAt(tree, path) ?? ''))
    .map((path) => path.slice(0, -'task.yaml'.length))
  return filterTree(tree, (path) => !tasks.some((task) => path.startsWith(task)))
}
