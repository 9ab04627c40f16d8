import { sameTests } from '../data/grade-fingerprint.ts'
import { type Claim, counts } from '../data/record.ts'
import { getTree } from './blobs.ts'
import type { StoredTrial } from './stored-trial.ts'
import type { Database } from './tables.ts'
import type { CellRow } from './trials.ts'

// Each takes a read of its own, and no report shows more.
const GROUPS_WITH_MESSAGES = 20
const MAX_SOURCE_BYTES = 2 ** 20

/** Counted trials that fail just the same hidden tests. */
export interface FailureGroup {
  tests: string[]
  trials: { number: number; claim: Claim | null }[]
  /** Of the first of them: what each test said, and why some did not run. */
  messages: Record<string, string>
  problem: string | null
}

/** A trial under the hidden tests as they were, and as they are. */
interface Regrade {
  number: number
  before: string[]
  now: string[]
}

/** How one arm's counted trials fared on one task's hidden tests. */
export interface StoredFailures {
  arm: string
  task: string
  counted: number
  /** How many of the trials made a claim. */
  claiming: number
  tests: string[]
  /** The largest first. */
  groups: FailureGroup[]
  /** The task's spec, or else the arm's prompt. */
  spec: string
  /** The hidden tests' files. Empty unless a failing trial claimed done. */
  sources: Record<string, string>
  /** Empty unless these trials were once shown under other hidden tests. */
  regrades: Regrade[]
  /** That was the last time that they were shown. */
  justRegraded: boolean
  /** The tests were the same then, and it is the grader that has changed. */
  sameTests: boolean
}

export async function readFailures(
  db: Database,
  arm: string,
  cell: Pick<CellRow, 'task' | 'grade_fingerprint'> & Partial<CellRow>,
  all: StoredTrial[],
) {
  const trials = all.filter(({ figures }) => counts(figures))
  const [first] = trials
  if (!first || !cell.grade_fingerprint) return []
  const failedUnder = (fingerprint: string | null | undefined, trial: StoredTrial) =>
    trial.grades().find(({ gradedBy }) => gradedBy === fingerprint)?.failed

  const alike = new Map<string, StoredTrial[]>()
  for (const trial of trials.filter(({ figures }) => !figures.testsPassed)) {
    const key = JSON.stringify(failedUnder(cell.grade_fingerprint, trial))
    if (!alike.get(key)?.push(trial)) alike.set(key, [trial])
  }
  const groups: FailureGroup[] = []
  for (const [key, members] of [...alike].sort((a, b) => b[1].length - a[1].length)) {
    const grade = groups.length < GROUPS_WITH_MESSAGES ? await members[0]?.grade() : null
    const told = grade?.results.flatMap(({ name, message }) => (message ? [[name, message]] : []))
    groups.push({
      tests: JSON.parse(key),
      trials: members.map(({ figures: { number, claim } }) => ({ number, claim })),
      messages: Object.fromEntries(told ?? []),
      problem: grade?.problem ?? null,
    })
  }

  const earlier = await db
    .selectFrom('cells')
    .select('grade_fingerprint as by')
    .where('sample_id', '=', cell.sample_id ?? 0)
    .where('id', '<', cell.id ?? 0)
    .orderBy('id', 'desc')
    .execute()
  const before = earlier.find(({ by }) => by && by !== cell.grade_fingerprint)
  const regraded = before ? trials.filter(({ gradeCaveat }) => gradeCaveat !== 'kept') : []
  const regrades = regraded.flatMap((trial) => {
    const [old, now = []] = [before?.by, cell.grade_fingerprint].map((by) => failedUnder(by, trial))
    return old ? { number: trial.figures.number, before: old, now } : []
  })

  const falseDone = groups.some((group) => group.trials.some(({ claim }) => claim === 'done'))
  const hidden = falseDone && cell.hidden ? [...(await getTree(db, cell.hidden))] : []
  const sources = hidden.flatMap(([path, entry]) =>
    entry.type === 'file' && entry.bytes.length <= MAX_SOURCE_BYTES
      ? [[path, String(entry.bytes)]]
      : [],
  )
  const failures: StoredFailures = {
    arm,
    task: cell.task,
    counted: trials.length,
    claiming: trials.filter(({ figures }) => figures.claim).length,
    tests: (await first.grade())?.results.map(({ name }) => name) ?? [],
    groups,
    spec: String((await first.bytes('spec')) ?? (await first.bytes('prompt'))),
    sources: Object.fromEntries(sources),
    regrades,
    justRegraded: before === earlier[0],
    sameTests: sameTests(before?.by, cell.grade_fingerprint),
  }
  return [failures]
}
