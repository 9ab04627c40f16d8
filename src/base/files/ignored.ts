// Tells which new files a repository would not show in `git status`.
import ignore from 'ignore'
import { parentsOf, type Tree, textAt } from './tree.ts'

/**
 * The rules are those of `before`, so that an agent can't hide its work by adding one. A tool's
 * cache folder that ignores all of itself counts too, as long as the folder is new.
 */
export function ignoredMatcher(before: Tree, after: Tree): (path: string) => boolean {
  const rules = new Map<string, ReturnType<typeof ignore>>()
  const known = new Set([...before.keys()].flatMap(parentsOf))
  function rulesOf(folder: string) {
    const file = `${folder && `${folder}/`}.gitignore`
    const excluded = textAt(before, file.replace(/ignore$/, '/info/exclude'))
    const isCache = folder && !known.has(folder) && /^\*\r?$/m.test(textAt(after, file) ?? '')
    const text = `${excluded ?? ''}\n${isCache ? '*' : (textAt(before, file) ?? '')}`
    const made = ignore({ ignorecase: false, allowRelativePaths: true }).add(
      text.replace('\uFEFF', ''),
    )
    rules.set(folder, made)
    return made
  }
  /** The innermost rule that speaks of a path decides. A folder's path ends with a slash. */
  function isExcluded(path: string): boolean {
    for (const folder of [...parentsOf(path.replace(/\/$/, '')).reverse(), '']) {
      const { ignored, unignored } = (rules.get(folder) ?? rulesOf(folder)).test(
        folder ? path.slice(folder.length + 1) : path,
      )
      if (ignored || unignored) return ignored
    }
    return false
  }
  return (path) => [...parentsOf(path).map((folder) => `${folder}/`), path].some(isExcluded)
}
