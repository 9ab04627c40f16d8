// Finds the repository that a task names, on this machine or by fetching it into the cache.
import { existsSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { SetupError } from '../../base/errors.ts'
import { resolveUserPath } from '../../base/files/paths.ts'
import { cacheFolder } from '../../base/files/state-folder.ts'
import { Git, GitError, missingRef } from '../../base/git.ts'
import { hashBytes } from '../../base/hash.ts'

const FULL_ID = /^([0-9a-f]{40}|[0-9a-f]{64})$/
// A server can't be asked for these, since only the whole history tells which commit they mean.
const NEEDS_HISTORY = /^[0-9a-f]{4,39}$|[~^]/
const QUIETLY = ['--quiet', '--no-tags', '--no-write-fetch-head']

export interface CheckoutContext {
  root: string
  env: NodeJS.ProcessEnv
  signal?: AbortSignal
  onWork?(doing: string): void
}

/** A commit, in a repository on this machine that has it. */
export interface FoundCommit {
  git: Git
  commit: string
}

export const isUrl = (source: string) => /^([a-z][a-z0-9+]*:\/\/|[\w.-]+@[\w.-]+:)/i.test(source)
export const withoutLogin = (source: string) => source.replace(/\/\/[^/]*@/, '//')
export const isRepository = (path: string) =>
  ['.git', 'HEAD'].some((at) => existsSync(join(path, at)))

/** A URL as it is, or the absolute path of a repository from the task's folder or the root. */
export function locateRepository(source: string, taskFolder: string, root: string): string {
  if (isUrl(source)) return source
  const places = [taskFolder, root].map((from) => resolveUserPath(from, source))
  const place = places.find(isRepository)
  if (place) return place
  throw new SetupError(
    `there is no git repository at ${[...new Set(places)].join(' or ')}. Give a URL, or the path of a repository's top folder.`,
  )
}

/** `place` is a URL or an absolute path. Rejects with a `GitError` or a `SetupError`. */
export async function findCommit(
  place: string,
  ref: string,
  context: CheckoutContext,
): Promise<FoundCommit> {
  const git = isUrl(place) ? undefined : new Git(place, context.env, context.signal)
  if (!git) {
    if (NEEDS_HISTORY.test(ref)) return fromHistory(place, ref, context)
    return (await inFetchedHistory(place, ref, context)) ?? fetched(place, ref, context)
  }
  const commit = await git.commitOf(ref)
  if (!commit) throw new SetupError(`in ${place}, ${missingRef(ref)}`)
  return { git, commit }
}

const cachePath = (key: string, root: string) =>
  join(cacheFolder(root), 'git', hashBytes(key).slice(0, 16))

const historyKey = (url: string) => `history of ${withoutLogin(url)}`

async function inFetchedHistory(url: string, ref: string, context: CheckoutContext) {
  if (!FULL_ID.test(ref) || !existsSync(cachePath(historyKey(url), context.root))) return undefined
  const git = await cached(historyKey(url), context)
  const commit = await git.commitOf(ref)
  return commit ? { git, commit } : undefined
}

/** Brings a remote repository's default branch into the cache, with all of its history. */
export async function fetchHistory(url: string, context: CheckoutContext): Promise<FoundCommit> {
  const git = await cached(historyKey(url), context)
  context.onWork?.(`fetching the history of ${withoutLogin(url)}`)
  await git.run(['fetch', ...QUIETLY, '--update-shallow', '--', url, '+HEAD:refs/trials/head'])
  return { git, commit: 'refs/trials/head' }
}

async function cached(key: string, { root, env, signal }: CheckoutContext): Promise<Git> {
  const folder = cachePath(key, root)
  mkdirSync(folder, { recursive: true })
  const git = new Git(folder, env, signal)
  await git.run(['init', '--quiet', '--bare'])
  return git
}

async function fetched(url: string, ref: string, context: CheckoutContext): Promise<FoundCommit> {
  const git = await cached(withoutLogin(url), context)
  const kept = `refs/trials/${hashBytes(ref).slice(0, 16)}`
  // A branch or tag may have moved. A commit's id can't have.
  if (!FULL_ID.test(ref) || !(await git.commitOf(kept))) {
    context.onWork?.(`fetching ${ref} of ${withoutLogin(url)}`)
    await git.run(['fetch', ...QUIETLY, '--depth=1', '--', url, `+${ref}:${kept}`])
  }
  return { git, commit: kept }
}

async function fromHistory(url: string, ref: string, context: CheckoutContext) {
  const shown = withoutLogin(url)
  const git = await cached(historyKey(url), context)
  let commit = /^[0-9a-f]{4,}([~^]|$)/.test(ref) ? await git.commitOf(ref) : undefined
  if (!commit) {
    context.onWork?.(`fetching the history of ${shown}`)
    const refs = ['+refs/heads/*:refs/heads/*', '+refs/tags/*:refs/tags/*']
    await git.run(['fetch', ...QUIETLY, '--', url, ...refs])
    commit = await git.commitOf(ref)
  }
  if (commit) return { git, commit }
  throw new GitError('No branch or tag of it has that commit. Give all digits of its id.')
}
