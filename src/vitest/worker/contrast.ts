import { inspect } from 'node:util'
import type { Contrast } from '../../data/comparison.ts'
import { entryOf } from './arm.ts'
import type { ArmEntry } from './entries.ts'

export interface ArmContrast extends Contrast {
  entries: [ArmEntry, ArmEntry][]
}

/** The arms that a call was given: one, a list, or a group of a matrix. */
export function entriesOf(call: string, given: unknown): ArmEntry[] {
  const arms = [given].flat().map(entryOf)
  if (arms.length > 0 && arms.every((arm) => arm !== undefined)) return arms
  throw new Error(`${call} takes what trial() returned, not ${inspect(given)}.`)
}

/** Two groups make one contrast, pair by pair. A group and a single arm make one for each arm. */
export function contrastsOf(call: string, a: unknown, b: unknown): ArmContrast[] {
  const [first, second] = [entriesOf(call, a), entriesOf(call, b)]
  const both = first.find((arm) => second.includes(arm))
  if (both)
    throw new Error(`${call} has arm "${both.name}" on both sides. Give two different ones.`)
  if (new Set([...first, ...second].map(({ experiment }) => experiment)).size > 1) {
    throw new Error(
      `${call} takes arms of one experiment, since only those take turns. Declare them in one describe(): stored trials are reused.`,
    )
  }
  if (first.length === 1 || second.length === 1) {
    return first.flatMap((one) => second.map((other) => contrastOf([[one, other]])))
  }
  const entries = first.map((arm, index): [ArmEntry, ArmEntry] => [arm, second[index] ?? arm])
  if (
    first.length === second.length &&
    new Set(entries.map((e) => String(changeOf(e)))).size === 1
  ) {
    return [contrastOf(entries)]
  }
  throw new Error(
    `${call} pairs the arms of two groups, and these don't pair up: ${namesOf(first)} against ${namesOf(second)}. Fix the same factors in both where().`,
  )
}

const namesOf = (arms: ArmEntry[]) => arms.map(({ name }) => name).join(' + ')

/** The levels in which two arms differ, as each has them. Empty outside a matrix. */
function changeOf(pair: [ArmEntry, ArmEntry]): string[] {
  const [a = {}, b = {}] = pair.map(({ data }) => data.place?.levels)
  const factors = Object.keys(a).filter((factor) => factor in b && a[factor] !== b[factor])
  return [a, b].map((levels) => factors.map((factor) => `${factor}=${levels[factor]}`).join(', '))
}

function contrastOf(entries: [ArmEntry, ArmEntry][]): ArmContrast {
  const pairs = entries.map(([a, b]): [string, string] => [a.name, b.name])
  const change = entries.length > 1 ? changeOf(entries[0] as [ArmEntry, ArmEntry]) : []
  const name = (side: 0 | 1) => change[side] || namesOf(entries.map((pair) => pair[side]))
  return { arms: [name(0), name(1)], pairs, entries }
}
