// Decides from its paths alone whether a change is worth proving.

import picomatch from 'picomatch'
import { sum } from 'simple-statistics'
import { isInstalled } from '../../base/files/installed.ts'
import { isAtOrBelow } from '../../base/files/tree.ts'
import type { Git } from '../../base/git.ts'
import type { SkipReason } from '../../data/mined.ts'
import { SKIP_REASONS } from '../../data/mined.ts'
import { hasTestName, isInTestFolder } from '../../parts/grader/test-paths.ts'
import type { HistoryStep } from './history.ts'

const SOURCE =
  /\.([cm]?[jt]sx?|vue|svelte|pyi?|pyx|go|rs|java|kt|scala|rb|php|cs|swift|c|cc|cpp|h|hpp)$/

export interface MiningFilters {
  sinceMs: number
  untilMs: number
  /** Folders, files or globs, of which the source must touch one. Empty for any. */
  paths: string[]
  /** The most lines and files of source that a change may have. */
  maxLines: number
  maxFiles: number
}

const isTestPath = (path: string) => hasTestName(path) || isInTestFolder(path)

export const isCodePath = (path: string) => SOURCE.test(path) && !isInstalled(path)

const sourcesOf = ({ files }: HistoryStep) =>
  files.filter(({ path }) => isCodePath(path) && !isTestPath(path))

function isTooLarge(step: HistoryStep, { maxLines, maxFiles }: MiningFilters): boolean {
  const sources = sourcesOf(step)
  return sources.length > maxFiles || sum(sources.map(({ lines }) => lines)) > maxLines
}

export async function reasonToPass(
  git: Git,
  step: HistoryStep,
  filters: MiningFilters,
): Promise<SkipReason | undefined> {
  if (!step.base) return SKIP_REASONS.noParent
  if (step.timeMs > filters.untilMs) return SKIP_REASONS.outsideDates
  const sources = sourcesOf(step).map(({ path }) => path)
  if (sources.length === 0) return SKIP_REASONS.noSource
  const globs = filters.paths.map((path) => path.replace(/^\.\/|\/$/g, ''))
  const isWanted = (path: string) =>
    globs.some(
      (glob) =>
        isAtOrBelow(path, glob) || picomatch.isMatch(path, [glob, `${glob}/**`], { dot: true }),
    )
  if (globs.length > 0 && !sources.some(isWanted)) return SKIP_REASONS.outsidePaths
  const tested =
    step.files.some(({ path }) => isTestPath(path)) || (await changesRustTests(git, step, sources))
  if (!tested) return SKIP_REASONS.noTest
  return isTooLarge(step, filters) ? SKIP_REASONS.tooLarge : undefined
}

/** Rust keeps most tests in the files that they test. */
async function changesRustTests(git: Git, { base, commit }: HistoryStep, sources: string[]) {
  if (!sources.some((path) => path.endsWith('.rs'))) return false
  const marks = '-G#\\[(.*::)?test\\]|assert_(eq|ne)!'
  const changed = await git.run([
    'diff-tree',
    '-r',
    '-z',
    '--name-only',
    marks,
    String(base),
    commit,
  ])
  return String(changed).includes('.rs\0')
}
