import { isDeepStrictEqual } from 'node:util'
import type { FileMerge } from '../../restore.ts'
import { parseManifest } from './manifest.ts'

/** The parts of a package.json that decide what passes. */
export interface TestSettings {
  /** Keys at the top, such as `jest`. */
  keys: string[]
  isScript(name: string): boolean
}

export const isManifest = (path: string) => /(^|\/)package\.json$/.test(path)

/** Gives the author's test settings, and all else as the agent left it. */
export function mergeManifest({ keys, isScript }: TestSettings): FileMerge {
  return (authorsText, agentsText) => {
    const authors = parseManifest(authorsText ?? '{}')
    const agents = parseManifest(agentsText ?? '{}')
    if (!authors) return agentsText
    // npm runs no test from such a file, and Jest would read settings from some.
    if (!agents) return 'The package.json that the agent left was not valid JSON.\n'

    const merged = withAuthors(authors, agents, (key) => keys.includes(key))
    const scripts = withAuthors(Object(authors.scripts), Object(agents.scripts), isScript)
    if (agents.scripts || Object.keys(scripts).length > 0) merged.scripts = scripts
    return isDeepStrictEqual(merged, agents) ? agentsText : `${JSON.stringify(merged, null, 2)}\n`
  }
}

function withAuthors(
  authors: Record<string, unknown>,
  agents: Record<string, unknown>,
  isAuthors: (key: string) => boolean,
): Record<string, unknown> {
  return Object.fromEntries(
    Object.keys({ ...agents, ...authors })
      .map((key) => [key, (isAuthors(key) ? authors : agents)[key]])
      .filter(([, value]) => value !== undefined),
  )
}
