import { z } from 'zod'
import { suggestOn } from '../../analysis/gate/misuse.ts'
import { TASKS_TO_GENERALIZE } from '../../analysis/summary/contrast.ts'
import { faultOfMargin, faultOfQuantity, isRate, keyOf } from '../../analysis/summary/quantity.ts'
import { messageOf, SetupError } from '../../base/errors.ts'
import { check, strict } from '../../base/input/check.ts'
import { milliseconds } from '../../base/input/values.ts'
import { plural } from '../../base/units.ts'
import { listNames } from '../../base/words.ts'
import type { DeclaredArm } from '../../data/arm.ts'
import type { Contrast, DeclaredComparison, PlannedComparison } from '../../data/comparison.ts'
import type { Metric, On } from '../../data/metrics.ts'
import { DECIDING_RATES, MEASURES, RATES } from '../../data/metrics.ts'
import type { ArmProfile } from '../../data/profile.ts'
import type { Rates } from '../../stats/arguments.ts'
import { sequentialDesign } from '../../stats/sequential/design.ts'

const RATES_HINT =
  'Give { detect: 0.1 }, the smallest difference worth finding. Or, for one task, the two rates to tell apart, each from 0 to 1, such as [0.9, 0.6].'
const share = z.number(RATES_HINT).min(0, RATES_HINT).max(1, RATES_HINT)

const twoRates = z
  .tuple([share, share], RATES_HINT)
  .refine(([a, b]) => a !== b, 'No sample can tell equal rates apart. Give two others.')

const DETECT_HINT =
  'Give the smallest difference worth finding, as a share from 0.01 up to 1, such as 0.1 for 10 points.'
const detect = z.number(DETECT_HINT).min(0.01, DETECT_HINT).lt(1, DETECT_HINT)

const NAMES = [...RATES, ...MEASURES]

/** A name of one of the `scored` values stands for that value. */
const onSchema = (scored: Metric[]) =>
  z.preprocess(
    (on) => scored.find(({ name }) => name === on) ?? on,
    z.union([z.enum(NAMES), z.custom<Metric>((on) => Boolean(Object(on).better))], {
      error: ({ input }) => suggestOn(input, [...NAMES, ...scored]),
    }),
  )

const optionsSchema = <Stop extends z.ZodType>(scored: Metric[], stopEarly: Stop) =>
  strict(
    {
      on: onSchema(scored).default('succeeded'),
      over: z.enum(['all', 'completed']).optional(),
      withinMs: milliseconds.optional(),
      margin: z.number().positive().optional(),
      across: z.enum(['tasks']).optional(),
      stopEarly,
    },
    { detect: 'Give it as stopEarly: { detect: 0.1 }.' },
  )

function planOf(declared: DeclaredComparison, scored: Metric[]): PlannedComparison[] {
  const { arms, pairs, race } = declared
  const { options = {} } = declared
  const read = <Schema extends z.ZodType>(schema: Schema) =>
    check(schema, options, () => subjectOf(declared))
  if (race) {
    const on = onSchema(scored).default('succeeded')
    const own = read(strict({ detect, on, withinMs: milliseconds.optional() }))
    const variants = pairs.length
    return pairs.map((pair) => ({ arms: pair, pairs: [pair], ...own, variants, declared: true }))
  }
  const { stopEarly: given } = Object(options)
  if (Object(given) !== given || Array.isArray(given))
    return [{ arms, pairs, ...read(optionsSchema(scored, twoRates.optional())), declared: true }]
  const { stopEarly, ...own } = read(optionsSchema(scored, strict({ detect })))
  return [{ arms, pairs, ...own, ...stopEarly, declared: true }]
}

/** One experiment's arms that are to run, and all of its comparisons. */
export interface Declaration {
  file: string
  arms: DeclaredArm[]
  comparisons: DeclaredComparison[]
  /** The experiment's `rate()`s and `measure()`s. */
  metrics?: Metric[]
  /** An arm that this run leaves out has scorers, whose values' names are therefore unknown. */
  hasUnloadedScorers?: boolean
}

function subjectOf({ arms, race, variants }: Contrast & { race?: boolean; variants?: number }) {
  return race || variants ? `race(…, "${arms[1]}")` : `compare("${arms.join('", "')}")`
}

const stopperOf = ({ variants }: PlannedComparison) => (variants ? 'it' : 'stopEarly')

function refuse(comparison: PlannedComparison, fault: string): never {
  throw new SetupError(`${subjectOf(comparison)}: ${fault}`)
}

/** The declared comparisons whose arms all run, and those arms with the `n` that they set. */
export function readComparisons(
  { arms, comparisons, hasUnloadedScorers }: Declaration,
  design = maxNFor,
  scored: Metric[] = [],
) {
  const runs = (name: string) => arms.some((arm) => arm.name === name)
  // A comparison of arms that don't run may name a value of scorers that were never loaded.
  const isUnloaded = ({ pairs, options, race }: DeclaredComparison) => {
    const { on = 'succeeded', stopEarly } = Object(options)
    return (
      hasUnloadedScorers &&
      !stopEarly &&
      !race &&
      typeof on === 'string' &&
      !NAMES.some((name) => name === on) &&
      !pairs.flat().every(runs)
    )
  }
  const all = comparisons.filter((one) => !isUnloaded(one)).flatMap((one) => planOf(one, scored))
  const sizes = new Map<string, number>()
  for (const comparison of all) {
    const members = (
      comparison.variants ? all.filter(({ variants }) => variants) : [comparison]
    ).flatMap(({ pairs }) => pairs.flat())
    if (!(comparison.stopEarly || comparison.detect) || !members.some(runs)) continue
    const fault = faultOfStopping(comparison, comparisons.length, members.every(runs))
    if (fault) refuse(comparison, `${stopperOf(comparison)} ${fault}`)
    const own = arms.filter((arm) => members.includes(arm.name))
    if (!comparison.stopEarly) {
      const given = own.flatMap(({ options }) => (Object(options).n as number | undefined) ?? [])
      if (given.length > 0) comparison.limitN = Math.min(...given)
      continue
    }
    let maxN: number
    try {
      maxN = design(comparison.stopEarly)
    } catch (error) {
      refuse(comparison, messageOf(error))
    }
    for (const { name, options } of own) {
      const { n = maxN } = Object(options) as { n?: number }
      if (n < maxN) {
        refuse(comparison, `stopEarly sets n, and may need ${maxN}. Remove n: ${n} from "${name}".`)
      }
      sizes.set(name, maxN)
    }
  }
  const sized = (arm: DeclaredArm) => ({ ...Object(arm.options), n: sizes.get(arm.name) })
  return {
    arms: arms.map((arm) => (sizes.has(arm.name) ? { ...arm, options: sized(arm) } : arm)),
    comparisons: all.filter(({ pairs }) => pairs.flat().every(runs)),
  }
}

export const maxNFor = (rates: Rates) => sequentialDesign(rates).maxN

function faultOfStopping(comparison: PlannedComparison, declared: number, bothRun: boolean) {
  const { on, pairs, margin, across, stopEarly, variants } = comparison
  if (!isRate(on))
    return `decides on a rate, and ${keyOf(on)} is a measure. Give the arms a fixed n.`
  if (pairs.length > 1) return 'takes two single arms, not groups.'
  if (stopEarly && margin !== undefined)
    return 'stops too soon to show equivalence. Remove margin, or it.'
  if (across) return 'counts trials, not tasks. Remove across, or it.'
  if (declared > 1) {
    return "must be its experiment's only comparison: another would read a sample whose size depends on its results, and Holm's correction would move its 5%. Give each an experiment of its own."
  }
  return bothRun
    ? undefined
    : `needs ${variants ? 'all' : 'both'} of its arms, and one is skipped or not selected.`
}

/** The checks that need the arms' tasks and limits. */
export function checkComparison(comparison: PlannedComparison, prepared: ArmProfile[]): void {
  const { pairs, across, stopEarly, detect, on, margin } = comparison
  const members = prepared.filter(({ name }) => pairs.flat().includes(name))
  const limits = members.map(({ description }) => description.settings.limits.timeMs)
  const fault = faultOfQuantity(comparison, limits) ?? faultOfMargin(on, margin)
  if (fault) refuse(comparison, fault)
  const tasks = members.map(({ cells }) => cells.map(({ task }) => task))
  const shared = tasks.reduce((a, b) => a.filter((task) => b.includes(task))).length
  if (across && shared < TASKS_TO_GENERALIZE) {
    refuse(
      comparison,
      `across: 'tasks' needs at least ${TASKS_TO_GENERALIZE} tasks, and the arms have ${plural(shared, 'task')} in common. Add tasks, or remove it for a verdict about these.`,
    )
  }
  if (!stopEarly && !detect) return
  const unshared = tasks.flat().filter((task) => !tasks.every((own) => own.includes(task)))
  if (detect && unshared.length > 0) {
    refuse(
      comparison,
      `${stopperOf(comparison)} runs both arms on each task that it draws, and only one of "${comparison.arms.join('" and "')}" has ${listNames(unshared)}. Give them the same tasks.`,
    )
  }
  if (stopEarly && tasks.some((own) => own.length > 1)) {
    refuse(
      comparison,
      'stopEarly with two rates needs one task an arm: its error rates hold where all trials of an arm have the same chance. For a suite, use stopEarly: { detect: 0.1 }.',
    )
  }
  const unknown = faultOfDeciding(on, members)
  if (unknown) refuse(comparison, `${stopperOf(comparison)} ${unknown}`)
}

/** A stopping rule needs a value from every trial. */
export function faultOfDeciding(on: On, arms: ArmProfile[]): string | undefined {
  if (!DECIDING_RATES.some((rate) => rate === on)) {
    return `can't decide on ${keyOf(on)}, which not every trial has as soon as it ends.`
  }
  const bare = arms.flatMap(({ cells }) => cells).find(({ graded }) => !graded)
  if (on === 'completed' || !bare) return undefined
  return `can't decide on ${on}: ${bare.task} has no hidden tests. Add some, or use "completed".`
}

/** Each arm against the first. In a matrix, against the first level of one factor at a time. */
export function defaultComparisons(all: ArmProfile[]) {
  // Answers that nothing grades are for a tally to count.
  const arms = all.filter(({ answers, cells }) => !answers || cells.some(({ graded }) => graded))
  const differsOnlyIn = (factor: string, a: (typeof arms)[number], b: typeof a) =>
    a.place?.matrix === b.place?.matrix &&
    Object.entries(a.place?.levels ?? {}).every(
      ([name, level]) => name === factor || b.place?.levels[name] === level,
    )
  return arms.flatMap((arm, index) => {
    const earlier = arms.slice(0, index)
    const factors = Object.keys(arm.place?.levels ?? {})
    const inMatrix = arm.place && earlier.some(({ place }) => place?.matrix === arm.place?.matrix)
    const controls = inMatrix
      ? factors.flatMap(
          (factor) => earlier.find((other) => differsOnlyIn(factor, arm, other)) ?? [],
        )
      : earlier.slice(0, 1)
    return controls.map((control): PlannedComparison => {
      const names: [string, string] = [arm.name, control.name]
      const tested = [arm, control].every(({ cells }) => cells.some(({ graded }) => graded))
      return {
        arms: names,
        pairs: [names],
        on: tested ? 'succeeded' : 'completed',
        declared: false,
      }
    })
  })
}
