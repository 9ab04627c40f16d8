import { existsSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { SetupError } from '../errors.ts'
import { resolveUserPath } from '../files/paths.ts'
import { type Tree, TreeError } from '../files/tree.ts'
import { Git, GitError, missingRef } from '../git.ts'
import { hashBytes } from '../hash.ts'
import { cacheFolder } from '../store/location.ts'

const REMOTE = /^([a-z][a-z0-9+]*:\/\/|[\w.-]+@[\w.-]+:)/i
const FULL_ID = /^([0-9a-f]{40}|[0-9a-f]{64})$/

export interface CheckoutContext {
  root: string
  env: NodeJS.ProcessEnv
  signal?: AbortSignal
  onWork?(doing: string): void
}

/** A repository's files at one commit. A `SetupError` from here is a clause. */
export async function checkout(
  { git: source, ref }: { git: string; ref: string },
  taskFolder: string,
  context: CheckoutContext,
): Promise<Tree> {
  const shown = source.replace(/\/\/[^/]*@/, '//')
  try {
    const { git, commit } = REMOTE.test(source)
      ? await fetched(source, shown, ref, context)
      : await nearby(source, taskFolder, ref, context)
    const tree = await git.files(commit, '.', withoutExperiments)
    const outside = [...tree.keys()].find((path) => path.startsWith('../'))
    if (outside) throw new TreeError(`it names ${outside}`)
    return tree
  } catch (error) {
    if (error instanceof TreeError) {
      throw new SetupError(`${shown} can't be used at ${ref}: ${error.message}.`)
    }
    if (!(error instanceof GitError)) throw error
    throw new SetupError(
      `git can't read ${ref} of ${shown}. Check both, and your access to it.\n${error.message.replaceAll(source, shown)}`,
    )
  }
}

async function nearby(source: string, taskFolder: string, ref: string, context: CheckoutContext) {
  const places = [taskFolder, context.root].map((from) => resolveUserPath(from, source))
  const isRepository = (path: string) => ['.git', 'HEAD'].some((at) => existsSync(join(path, at)))
  const place = places.find(isRepository)
  if (!place) {
    throw new SetupError(
      `there is no git repository at ${[...new Set(places)].join(' or ')}. Give a URL, or the path of a repository's top folder.`,
    )
  }
  const git = new Git(place, context.env, context.signal)
  const commit = await git.commitOf(ref)
  if (!commit) throw new SetupError(`in ${place}, ${missingRef(ref)}`)
  return { git, commit }
}

async function fetched(url: string, shown: string, ref: string, context: CheckoutContext) {
  const folder = join(cacheFolder(context.root), 'git', hashBytes(shown).slice(0, 16))
  mkdirSync(folder, { recursive: true })
  const git = new Git(folder, context.env, context.signal)
  await git.run(['init', '--quiet', '--bare'])
  const kept = `refs/trials/${hashBytes(ref).slice(0, 16)}`
  // A branch or tag may have moved. A commit's id can't have.
  if (!FULL_ID.test(ref) || !(await git.commitOf(kept))) {
    context.onWork?.(`fetching ${ref} of ${shown}`)
    const quietly = ['--quiet', '--no-tags', '--no-write-fetch-head']
    await git
      .run(['fetch', ...quietly, '--depth=1', '--', url, `+${ref}:${kept}`])
      .catch((error) => {
        if (!(error instanceof GitError) || !/^[0-9a-f]{4,39}$/.test(ref)) throw error
        throw new SetupError(
          `${shown} can't be asked for a short commit id. Give all of its digits.`,
        )
      })
  }
  return { git, commit: kept }
}

/** The repository may be the project itself, whose tasks hold hidden tests and solutions. */
function withoutExperiments(paths: string[]): string[] {
  const owners = (part: RegExp) => paths.flatMap((path) => part.exec(path)?.[1] ?? [])
  const described = new Set(owners(/^(.+\/)(spec\.md|task\.yaml)$/))
  const tasks = [...new Set(owners(/^(.+?\/)(hidden|solution)\//))].filter((f) => described.has(f))
  const ours = /\.exp\.[cm]?[jt]s$|(^|\/)\.trials\//
  return paths.filter((path) => !ours.test(path) && !tasks.some((task) => path.startsWith(task)))
}
