import type { BuiltinOptions } from './arm.ts'
import type { ModelSettings } from './model.ts'

export interface JudgeOptions extends Pick<BuiltinOptions, keyof ModelSettings | 'price'> {
  /** What the work must be like to pass. */
  rubric?: string
  /** In place of a rubric: it must meet each of the `expectations` in its task.yaml. */
  expectations?: boolean
  /** How often each question is asked. The first answer counts, and the others show how steady it is. Default 1. */
  repeats?: number
  /** A CSV file of your own verdicts, with the columns `id` and `label`, to hold the judge's against. */
  labels?: string
  /** The most that one reply may hold. Default 4,096. */
  maxOutputTokens?: number
}

/** A judge's answer to one question about one trial. */
export interface JudgeVerdict {
  judge: string
  /** The task's expectation that it was asked about, where it has no rubric. */
  expectation?: string
  /** From 1. */
  repeat: number
  /** Null where the judge failed, or gave no clear answer. The next run asks again. */
  passed: boolean | null
  /** The judge's reason, or else why there is no verdict. */
  reason: string
  /** Dollars for this answer, and for earlier tries that gave none. */
  costUsd: number | null
}

/** How a judge was set up in a run. */
export interface JudgeDescription {
  name: string
  model: string
  scripted: boolean
  paid: boolean
  /** The user's own verdicts, by the start of a trial's id. */
  labels?: Record<string, boolean>
}

/** What one round of a judge's answers comes to. Every question must pass, and each be answered. */
export function judgementOf(verdicts: JudgeVerdict[], judge: string, repeat = 1): boolean | null {
  const own = verdicts.filter((one) => one.judge === judge && one.repeat === repeat)
  if (own.length === 0 || own.some(({ passed }) => passed === null)) return null
  return own.every(({ passed }) => passed)
}
