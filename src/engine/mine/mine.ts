import { messageOf, SetupError } from '../../base/errors.ts'
import { GitError } from '../../base/git.ts'
import type { MinedTask, MiningResult, SkippedCommit, SkipReason } from '../../data/mined.ts'
import { SKIP_REASONS } from '../../data/mined.ts'
import type { HistoryStep } from './history.ts'
import { mergesOthers, stepsOfHistory } from './history.ts'
import { MiningLedger } from './ledger.ts'
import type { MinerOptions } from './miner.ts'
import { Miner } from './miner.ts'
import type { ProofContext } from './proof.ts'
import type { MiningFilters } from './selection.ts'
import { reasonToPass } from './selection.ts'
import type { MinedRepository } from './source.ts'
import { openRepository } from './source.ts'

// Goes through a repository's history until it has given enough sound tasks.

/** Older commits seldom fare better than this many in a row whose tests can't even be run. */
const HOPELESS_RUN = 8
const BROKEN: SkipReason[] = [
  SKIP_REASONS.unreadable,
  SKIP_REASONS.setupFails,
  SKIP_REASONS.testsDontRun,
]

export interface MiningRequest extends MinerOptions, MiningFilters {
  repository: string
  /** Tasks that are there already count toward it. */
  count: number
  /** The commits that are proved at a time. */
  concurrency: number
  onOutcome(outcome: MinedTask | SkippedCommit, tasks: number): void
}

/** Resolves on abort too, with what it has written. Folders are absolute paths. */
export async function mine(
  request: MiningRequest,
  context: Omit<ProofContext, 'flaky'>,
): Promise<Omit<MiningResult, 'experiment'>> {
  const { count, concurrency, sinceMs } = request
  const repository = await openRepository(request.repository, context)
  const { git, tip } = repository
  const miner = new Miner(repository, request, context)
  const ledger = new MiningLedger(context.root, request.output, request.setup)
  /** In the order of the history. */
  const outcomes: (MinedTask | SkippedCommit | undefined)[] = []
  const running = new Set<Promise<void>>()
  const faults: unknown[] = []
  let broken: SkippedCommit[] = []
  let found = 0

  function start(step: HistoryStep): void {
    const place = outcomes.push(undefined) - 1
    const work = miner
      .mine(step)
      .then((outcome) => {
        outcomes[place] = outcome
        if ('folder' in outcome) found++
        else ledger.remember(outcome)
        broken = 'reason' in outcome && BROKEN.includes(outcome.reason) ? [...broken, outcome] : []
        request.onOutcome(outcome, found)
      })
      .catch((error) => void faults.push(error))
      .finally(() => running.delete(work))
    running.add(work)
  }

  const splits = async (step: HistoryStep) => {
    const reason = await reasonToPass(git, step, request)
    return reason ? reason === SKIP_REASONS.tooLarge : mergesOthers(git, step)
  }
  try {
    for await (const step of stepsOfHistory([tip], { git, sinceMs, splits })) {
      while (running.size > 0 && (running.size >= concurrency || found + running.size >= count))
        await Promise.race(running)
      if (found >= count || faults.length > 0 || broken.length >= HOPELESS_RUN) break
      const { commit } = step
      const reason = await reasonToPass(git, step, request)
      const [folder, known] = [ledger.folderOf(commit), ledger.skipOf(commit)]
      if (reason) outcomes.push({ commit, reason })
      else if (folder) {
        outcomes.push({ folder, commit, kept: true, flags: [] })
        found++
      } else if (known) outcomes.push(known)
      else start(step)
    }
  } catch (error) {
    faults.push(
      error instanceof GitError
        ? new SetupError(`git can't read the history: ${error.message}`)
        : error,
    )
  }
  await Promise.all(running)
  const [fault] = faults
  if (fault && !context.signal.aborted)
    throw new SetupError(
      `${messageOf(fault)}\nThe tasks that were written stay. Run the same command again to go on.`,
    )

  const tasks = outcomes.flatMap((outcome) => (outcome && 'folder' in outcome ? outcome : []))
  const skipped = outcomes.flatMap((outcome) => (outcome && 'reason' in outcome ? outcome : []))
  const shortfall = context.signal.aborted
    ? 'It was interrupted. Run the same command again to go on.'
    : explainShortfall(repository, skipped, broken, tasks.length)
  return { tasks, skipped, shortfall: tasks.length < count ? shortfall : null }
}

function explainShortfall(
  { isShallow }: MinedRepository,
  skipped: SkippedCommit[],
  broken: SkippedCommit[],
  found: number,
): string {
  const has = (...reasons: SkipReason[]) => skipped.some(({ reason }) => reasons.includes(reason))
  const [newest] =
    found === 0
      ? skipped.filter(({ reason }) => BROKEN.includes(reason))
      : broken.length >= HOPELESS_RUN
        ? broken
        : []
  if (newest) {
    const fix =
      newest.reason === SKIP_REASONS.unreadable
        ? 'Such a task can be written by hand, as docs/repositories.md shows.'
        : 'To install in another way, give the shell line as --setup.'
    return `The repository's tests could not be run. At ${newest.commit.slice(0, 8)}, ${newest.detail}\n${fix}`
  }
  if (isShallow)
    return 'This is a shallow clone, which lacks the older commits. Fetch them with: git fetch --unshallow'
  const filtered = has(SKIP_REASONS.outsideDates, SKIP_REASONS.outsidePaths, SKIP_REASONS.tooLarge)
  if (
    found > 0 ||
    filtered ||
    skipped.length === 0 ||
    has(SKIP_REASONS.passesBefore, SKIP_REASONS.flaky, SKIP_REASONS.quotesFix)
  ) {
    const wider =
      filtered || skipped.length === 0
        ? ' Widen --since, --until, --path, --max-lines or --max-files.'
        : ''
    return `The history holds no more commits that make a sound task.${wider}`
  }
  return 'No commit changes both source and tests. A task needs a test that its commit makes pass, so mine a repository that has tests, or write tasks by hand.'
}
