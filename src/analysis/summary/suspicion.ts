import { sum } from 'simple-statistics'
import { passagesOf } from '../../parts/prompt/spec/passages.ts'
import { mostRelevant } from '../../parts/prompt/spec/relevance.ts'
import { sourceOf } from '../../parts/prompt/spec/source.ts'
import type { FailureGroup, StoredFailures } from '../../store/failures.ts'

/** Of the failed trials that claimed done: how many, and which share fails the test, or only it. */
const GATHERED = { trials: 3, share: 0.8, alone: 0.5 }
/** Cases of one parametrized test, or twins, fail together. */
const MOST_TESTS = 3
const MOST_LINES = 3
const MOST_PEERS = 200

/** Agents that share a spec claim done, and fail the same test. The spec may be silent on it. */
export interface Suspicion {
  /** One, or a few that fail together. */
  tests: string[]
  /** The arms in which they fail. */
  arms: string[]
  /** Trials that claimed done and fail them, and all failed trials under this spec. */
  claimedDone: number
  failed: number
  message: string | null
  source: string | null
  /** The passages of the spec that the test most likely concerns. */
  lines: { line: number; text: string }[]
  /** Trials under the task's other specs that pass these tests. Null where there are none. */
  elsewhere: { count: number; n: number } | null
}

const size = (groups: FailureGroup[]) => sum(groups.map(({ trials }) => trials.length))
const done = (groups: FailureGroup[]) =>
  groups.flatMap(({ trials }) => trials).filter(({ claim }) => claim === 'done').length

/** `cells` are the arms of one task. */
export function suspicionsOf(cells: StoredFailures[]): Suspicion[] {
  return [...new Set(cells.map(({ spec }) => spec))].flatMap((spec) => {
    // An arm that makes no claim, such as idle(), is no witness either way.
    const own = cells.filter((cell) => cell.spec === spec && cell.claiming > 0)
    const groups = own.flatMap((cell) => cell.groups)
    const just = ({ tests }: FailureGroup) =>
      groups.filter((group) => String(group.tests) === String(tests))
    const [top] = groups
      .filter(({ tests }) => tests.length <= Math.min(MOST_TESTS, (own[0]?.tests.length ?? 0) / 2))
      .map((group) => ({ group, alone: done(just(group)) }))
      .sort((a, b) => b.alone - a.alone)
    if (!top) return []
    const { tests } = top.group
    const fails = (group: FailureGroup) => tests.every((test) => group.tests.includes(test))
    const claimedDone = done(groups.filter(fails))
    const arms = own.filter((cell) => done(cell.groups.filter(fails)) > 0)
    const gathered =
      claimedDone >= Math.max(GATHERED.trials, GATHERED.share * done(groups)) &&
      top.alone >= GATHERED.alone * Math.max(done(groups), size(just(top.group))) &&
      // What one arm of several gets wrong is that arm's doing.
      arms.length >= Math.min(2, own.length)
    if (!gathered) return []

    const name = tests[0] as string
    const message = just(top.group).find(({ messages }) => messages[name])?.messages[name] ?? null
    const { sources, tests: all } = arms[0] as StoredFailures
    const source = sourceOf(name, sources)
    const peers = all.slice(0, MOST_PEERS).map((test) => `${test} ${sourceOf(test, sources) ?? ''}`)
    const others = cells.filter((cell) => cell.spec !== spec && cell.claiming > 0)
    const n = sum(others.map(({ counted }) => counted))
    return {
      tests,
      arms: arms.map(({ arm }) => arm),
      claimedDone,
      failed: size(groups),
      message,
      source,
      lines: mostRelevant(passagesOf(spec), { name, message, source, peers })
        .slice(0, MOST_LINES)
        .map(({ line, text }) => ({ line, text })),
      elsewhere:
        n > 0 ? { count: n - size(others.flatMap((cell) => cell.groups).filter(fails)), n } : null,
    }
  })
}
