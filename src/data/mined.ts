/** Why a commit gave no task, as a clause about it. */
export const SKIP_REASONS = {
  noParent: 'it has no parent in this clone',
  outsideDates: 'it is outside the dates',
  noTest: 'it changes no test',
  noSource: 'it changes no source',
  outsidePaths: 'it changes no source under the paths',
  tooLarge: 'it is too large',
  quotesFix: 'its spec would quote the fix',
  unreadable: 'it can’t be read as a task',
  setupFails: 'its setup fails',
  testsDontRun: 'its tests don’t run',
  passesBefore: 'no test fails before it and passes after',
  flaky: 'repeats of its tests disagree',
} as const

export type SkipReason = (typeof SKIP_REASONS)[keyof typeof SKIP_REASONS]

export interface SkippedCommit {
  commit: string
  reason: SkipReason
  detail?: string
}

export interface MinedTask {
  /** Its path from the folder in which the command ran. */
  folder: string
  commit: string
  /** It was there already, and was left as it is. */
  kept: boolean
  /** Reasons for a person to read its spec. */
  flags: string[]
}

/** What `trials mine --json` prints. Commits are the newest first. */
export interface MiningResult {
  tasks: MinedTask[]
  skipped: SkippedCommit[]
  /** The experiment file that runs the tasks. Null where there is no task. */
  experiment: string | null
  /** Why there are fewer tasks than were asked for, and what to do. Null where there are enough. */
  shortfall: string | null
}
