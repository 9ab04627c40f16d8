import { sum } from 'simple-statistics'
import { gist } from '../../parts/grader/grade.ts'
import type { FailureGroup, StoredFailures } from '../../store/failures.ts'
import { type Suspicion, suspicionsOf } from './suspicion.ts'

/** Why trials fail on one task. */
export interface Diagnosis {
  task: string
  /** The arms that have counted trials on the task, and how many each has. */
  arms: { name: string; n: number }[]
  /** Every hidden test, the most telling failures first. `passed` has a count for each arm. */
  tests: { name: string; passed: number[]; message: string | null }[]
  /** Failed trials by the tests that they fail, the largest group first. */
  groups: {
    tests: string[]
    trials: number
    claimedDone: number
    byArm: number[]
    problem: string | null
  }[]
  /** Where the spec may be at fault. */
  suspicions: Suspicion[]
}

/** Verdicts under the hidden tests as they are, against those under the ones before. */
export interface Regrading {
  /** The hidden tests are as they were, and it is the grader that has changed. */
  sameTests?: boolean
  arm: string
  task: string
  /** Trials that have been graded by both. */
  trials: number
  /** `tests` are those that it failed, or that it now fails. */
  moved: { number: number; testsPassed: boolean; tests: string[] }[]
}

export function diagnosesOf(failures: StoredFailures[]): Diagnosis[] {
  return [...new Set(failures.map(({ task }) => task))].map((task) => {
    const cells = failures.filter((cell) => cell.task === task)
    const all = cells.flatMap(({ groups }) => groups)
    const size = (some: FailureGroup[]) => sum(some.map(({ trials }) => trials.length))
    const failing = (some: FailureGroup[], test: string) =>
      some.filter(({ tests }) => tests.includes(test))
    const tests = [...new Set(cells.flatMap((cell) => cell.tests))].map((name) => {
      const own = failing(all, name)
      const message = own.find(({ messages }) => Object.hasOwn(messages, name))?.messages[name]
      return {
        name,
        passed: cells.map(({ counted, groups }) => counted - size(failing(groups, name))),
        message: message ? gist(message) : null,
        // A trial that fails everything says little about any one test.
        weight: sum(own.map((group) => group.trials.length / group.tests.length)),
      }
    })
    const keyOf = (group: FailureGroup) => JSON.stringify(group.tests)
    const byKey = cells.map(({ groups }) => new Map(groups.map((group) => [keyOf(group), group])))
    const groups = [...new Map(all.map((group) => [keyOf(group), group.tests]))].map(
      ([key, names]) => {
        const own = byKey.flatMap((some) => some.get(key) ?? [])
        return {
          tests: names,
          trials: size(own),
          claimedDone: own.flatMap(({ trials }) => trials).filter(({ claim }) => claim === 'done')
            .length,
          byArm: byKey.map((some) => some.get(key)?.trials.length ?? 0),
          problem: own.find(({ problem }) => problem)?.problem ?? null,
        }
      },
    )
    return {
      task,
      arms: cells.map(({ arm, counted }) => ({ name: arm, n: counted })),
      tests: tests.sort((a, b) => b.weight - a.weight).map(({ weight: _, ...test }) => test),
      groups: groups.sort((a, b) => b.trials - a.trials || a.tests.length - b.tests.length),
      suspicions: suspicionsOf(cells),
    }
  })
}

/** A verdict that moved stays on show, since the tests were changed with the results in sight. */
export function regradingsOf(failures: StoredFailures[]): Regrading[] {
  return failures.flatMap(({ arm, task, regrades, justRegraded, sameTests }) => {
    const moved = regrades
      .filter(({ before, now }) => (before.length === 0) !== (now.length === 0))
      .map(({ number, before, now }) => ({
        number,
        testsPassed: now.length === 0,
        tests: [...before, ...now],
      }))
    const shown = moved.length > 0 || (justRegraded && regrades.length > 0)
    return shown ? { arm, task, trials: regrades.length, moved, sameTests } : []
  })
}
