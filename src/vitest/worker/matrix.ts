import { inspect } from 'node:util'
import type { TrialRecord } from '../../data/record.ts'
import type { Arm } from './arm.ts'

type Label = string | number | boolean

/** Each factor's levels: a list of plain values, or an object that names values of any kind. */
export type Factors = Record<string, readonly Label[] | Record<string, unknown>>

/** One value of each factor. */
export type Levels<F extends Factors> = {
  [Name in keyof F]: F[Name] extends readonly (infer Value)[] ? Value : F[Name][keyof F[Name]]
}

/** For some factors, a level: its value in a list, or its name in an object. */
type Selection<F extends Factors> = {
  [Name in keyof F]?: F[Name] extends readonly (infer Value)[] ? Value : keyof F[Name]
}

/** Arms of a matrix. A gate on them must hold for each one. */
export interface ArmGroup<F extends Factors = Factors> extends ReadonlyArray<Arm> {
  where(levels: Selection<F>): ArmGroup<F>
  /** The records of all of them. Only inside a gate. */
  readonly trials: TrialRecord[]
}

export interface Combination {
  name: string
  labels: Record<string, string>
  values: Record<string, unknown>
}

/** Every combination of levels, the first factor changing slowest. */
export function combinations(factors: Factors): Combination[] {
  if (typeof factors !== 'object' || Object.keys(factors ?? {}).length === 0) {
    throw new Error("trial.matrix() takes factors first, such as { tone: ['polite', 'blunt'] }.")
  }
  let all: Combination[] = [{ name: '', labels: {}, values: {} }]
  for (const [factor, given] of Object.entries(factors)) {
    const levels = levelsOf(factor, given)
    all = all.flatMap(({ name, labels, values }) =>
      levels.map(([label, value]) => ({
        name: `${name}${name && ', '}${factor}=${label}`,
        labels: { ...labels, [factor]: label },
        values: { ...values, [factor]: value },
      })),
    )
  }
  return all
}

function levelsOf(factor: string, given: unknown): [string, unknown][] {
  const subject = `trial.matrix(): factor "${factor}"`
  if (typeof given !== 'object' || Object.keys(given ?? {}).length === 0) {
    throw new Error(`${subject} is ${inspect(given)}. Give it a list of levels.`)
  }
  if (!Array.isArray(given)) return Object.entries(given as object)
  if (given.some((level) => Object(level) === level)) {
    throw new Error(`${subject} has levels with no name. Name them: { a: first, b: second }.`)
  }
  return given.map((level) => [String(level), level])
}

export function groupOf<F extends Factors>(members: (Combination & { arm: Arm })[]): ArmGroup<F> {
  function where(selection: Selection<F>): ArmGroup<F> {
    const wanted = Object.entries(selection)
    const picked = members.filter(({ labels }) =>
      wanted.every(([factor, level]) => labels[factor] === String(level)),
    )
    if (picked.length > 0) return groupOf(picked)
    const names = members.map(({ name }) => `  ${name}`).join('\n')
    throw new Error(`where(${inspect(selection)}) picks no arm. These are the arms:\n${names}`)
  }
  const arms = members.map(({ arm }) => arm)
  return Object.defineProperties(arms, {
    where: { value: where },
    trials: { get: () => arms.flatMap((arm) => arm.trials) },
  }) as unknown as ArmGroup<F>
}
