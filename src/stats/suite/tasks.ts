// Tests of one task at a time, and which of them stand when there are many.

import { sumSimple } from 'simple-statistics'
import { ALPHA } from '../arguments.ts'
import { countOf, meanDifference, type Stratum } from '../difference.ts'
import { exactTest, type TwoByTwo } from '../fisher.ts'

interface TaskTest {
  p: number
  /** The least p that the task could have given, as far as that is known beforehand. */
  least: number
}

/** `strata` are those of one task, at a fixed n. */
export function testTask(strata: Stratum[], rate: boolean): TaskTest {
  if (!rate) {
    const p = strata.flat().every(({ n }) => n > 1) ? meanDifference(strata)?.p : undefined
    return { p: p ?? 1, least: 0 }
  }
  const tables = strata.map(([a, b]): TwoByTwo => [countOf(a), a.n, countOf(b), b.n])
  const lopsided = (first: (total: number, n1: number, n2: number) => number) =>
    exactTest(
      tables.map(([k1, n1, k2, n2]) => {
        const k = first(k1 + k2, n1, n2)
        return [k, n1, k1 + k2 - k, n2]
      }),
    ).p
  const ends = [
    lopsided((total, n1) => Math.min(total, n1)),
    lopsided((total, _, n2) => Math.max(0, total - n2)),
  ]
  return { p: exactTest(tables).p, least: Math.min(...ends) }
}

/** Guesses at the share of unequal pairs that the first arm wins. */
const LEANINGS = [0.05, 0.25, 0.75, 0.95]

/** A likelihood ratio's p, which holds although a task's results decide how often it is drawn. */
export function testDrawnTask(pairs: { a: number; b: number }[]): TaskTest {
  const wins = pairs.filter(({ a, b }) => a > b).length
  const losses = pairs.filter(({ a, b }) => a < b).length
  const ratios = LEANINGS.map((share) =>
    Math.exp(wins * Math.log(2 * share) + losses * Math.log(2 * (1 - share))),
  )
  return { p: Math.min(1, LEANINGS.length / sumSimple(ratios)), least: 0 }
}

/**
 * Which tests stand, with a chance of at most 5% that any does so wrongly. This is Bonferroni's
 * correction as Tarone has it: a task that could never have stood takes no share. `size` also
 * counts tasks that might have been tested, and were not.
 */
export function beyondChance(tests: TaskTest[], size = tests.length): boolean[] {
  const undone = size - tests.length
  let family = 1
  while (undone + tests.filter(({ least }) => least <= ALPHA / family).length > family) family++
  return tests.map(({ p }) => p <= ALPHA / family)
}
