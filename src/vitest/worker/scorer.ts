import type { ScoreName } from '../../data/metrics.ts'

export interface ScorerSetting {
  kind: 'module'
  path: string
  /** Names one of the values that the module declares, for a gate or a comparison. */
  value(name: string): ScoreName
}

/** For an arm's `scorers`: a module, by its path from the project root, whose default export is a `Scorer`. */
export function scorer(path: string): ScorerSetting {
  // The method is no part of the arm, which is plain data.
  return Object.defineProperty({ kind: 'module', path } as ScorerSetting, 'value', {
    value: (name: string) => name,
  })
}
