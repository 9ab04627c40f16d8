import type { Interval } from '../stats/arguments.ts'

/** The rates that our own scorers give, with a column's title and the way to ask for each. */
export const CHECK_RATES = {
  filesPresent: { title: 'required files', advice: 'Give the arm or its task checks: { files }.' },
  lintPassed: { title: 'lint passes', advice: 'Give the arm or its task checks: { lint }.' },
  auditPassed: { title: 'audit clean', advice: 'Give the arm a harness that has an audit.' },
}

export type CheckRateName = keyof typeof CHECK_RATES

export const CHECK_RATE_NAMES = Object.keys(CHECK_RATES) as CheckRateName[]

export const isCheckRate = (name: unknown): name is CheckRateName =>
  CHECK_RATE_NAMES.some((own) => own === name)

const TRIAL_RATES = [
  'completed',
  'testsPassed',
  'succeeded',
  'falseDone',
  'falseNotDone',
  'changed',
] as const

export type RateName = (typeof TRIAL_RATES)[number] | CheckRateName

export const RATES: RateName[] = [...TRIAL_RATES, ...CHECK_RATE_NAMES]

/** The rates that every trial has as soon as it ends, on which a stopping rule can decide. */
export const DECIDING_RATES: RateName[] = ['completed', 'testsPassed', 'succeeded']

export const MEASURES = [
  'agentMs',
  'transformMs',
  'gradeMs',
  'netMs',
  'inputTokens',
  'outputTokens',
  'costUsd',
  'iterations',
  'toolCalls',
  'invocations',
  'fixCycles',
  'failedCalls',
  'repeatedCalls',
  'maskedFailures',
  'callsBeforeEdit',
] as const

export type MeasureName = (typeof MEASURES)[number]

/** A rate or measure of the user's own, as `rate()` and `measure()` return it. */
export interface Metric<Kind extends 'rate' | 'measure' = 'rate' | 'measure'> {
  readonly name: string
  readonly kind: Kind
  readonly better: 'higher' | 'lower'
  /** The scorer that gives it. Absent for a function of the record. */
  readonly scorer?: string
  /** Set where it is read from what the agent did. */
  readonly behaviour?: Behaviour
  /** Set where it is a model's opinion: a short hash of that model and its rubric. */
  readonly judged?: string
}

export type Behaviour =
  | { ran: { source: string; flags: string } }
  | { edited: readonly string[] }
  | { usedSkill: string }
  | { usedTool: string }
  | 'linesChanged'

/** The rate at which a skill or tool is used. */
export function useRate(of: 'usedSkill' | 'usedTool', name: string): Metric<'rate'> {
  const behaviour = of === 'usedSkill' ? { usedSkill: name } : { usedTool: name }
  return { name: `${of}(${name})`, kind: 'rate', better: 'higher', behaviour }
}

/** The name of a scorer's value. It goes wherever a rate or measure does. */
export type ScoreName = string & { readonly ofScorer: true }

/** What a comparison or gate is about. */
export type On = RateName | MeasureName | Metric

export interface Rate {
  count: number
  n: number
  /** Wilson's, at 95%, about the tasks that were run. Null where n is 0. */
  interval: Interval | null
  /** Where tasks were drawn unevenly: the estimate, which `count / n` is not. The interval is its. */
  weighted?: number
  /** For an arm with several tasks: the interval for tasks like these. Null with fewer than five. */
  acrossTasks?: Interval | null
}

/** The estimate of a rate whose n is not 0. */
export const shareOfRate = ({ weighted, count, n }: Rate) => weighted ?? count / n

/** The first metric of each name. */
export const distinctMetrics = (metrics: Metric[]) =>
  metrics.filter((metric, index) => metrics.findIndex(({ name }) => name === metric.name) === index)
