// Opens the repository that is to be mined.

import { existsSync, realpathSync } from 'node:fs'
import { relative, resolve } from 'node:path'
import { SetupError } from '../../base/errors.ts'
import { Git, GitError } from '../../base/git.ts'
import type { CheckoutContext } from '../../parts/task/remote.ts'
import { fetchHistory, isRepository, isUrl, withoutLogin } from '../../parts/task/remote.ts'

export interface MinedRepository {
  git: Git
  tip: string
  /** What a task's `git` says. */
  written: string
  /** Where tasks are read from while they are proved. It may hold a login. */
  place: string
  isShallow: boolean
}

export async function openRepository(
  source: string,
  context: CheckoutContext,
): Promise<MinedRepository> {
  const shown = withoutLogin(source)
  try {
    const place = isUrl(source) ? source : await topOf(resolve(source), context)
    const { git, commit } = isUrl(source)
      ? await fetchHistory(source, context)
      : { git: new Git(place, context.env, context.signal), commit: 'HEAD' }
    const tip = await git.commitOf(commit)
    if (!tip) throw new SetupError(`${shown} has no commit yet, so there is nothing to mine.`)
    const isShallow =
      String(await git.run(['rev-parse', '--is-shallow-repository'])).trim() === 'true'
    const fromRoot = relative(realpathSync(context.root), place) || '.'
    // A task looks from its own folder first, where two steps up may be another repository.
    const written = isUrl(source) ? shown : /^\.\.\/\.\.(\/|$)/.test(fromRoot) ? place : fromRoot
    return { git, tip, written, place, isShallow }
  } catch (error) {
    if (!(error instanceof GitError)) throw error
    throw new SetupError(
      `git can't read ${shown}. Give the path or URL of a repository, and check your access to it.\n${error.message.replaceAll(source, shown)}`,
    )
  }
}

async function topOf(path: string, { env, signal }: CheckoutContext): Promise<string> {
  if (!existsSync(path))
    throw new SetupError(`There is no ${path}. Give the path or URL of a repository.`)
  if (isRepository(path)) return realpathSync(path)
  return String(await new Git(path, env, signal).run(['rev-parse', '--show-toplevel'])).replace(
    /\n$/,
    '',
  )
}
