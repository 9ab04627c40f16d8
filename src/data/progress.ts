import type { Work } from '../analysis/summary/forecast.ts'
import type { InfrastructureError, State, Termination } from './record.ts'

/** Where an experiment stands, and which trial it is at. */
export interface Position {
  arm: string
  /** Null where the arm has only one. */
  task: string | null
  number: number
  /** Of the trials that this run has work to do on. */
  done: number
  total: number
  /** Trials that are under way. */
  running: number
  /** An estimate from the trials so far. Null before there is one. */
  leftMs: number | null
}

export type Progress =
  | { type: 'preparing'; doing: string }
  /** `atMost` says that a stopping rule may spare some of the trials. */
  | ({ type: 'planned'; run: string; experiment: string; atMost: boolean; preview: boolean } & Work)
  | { type: 'stopped'; arms: string[]; n: number; spared: number }
  | ({ type: 'state'; state: State } & Position)
  | ({
      type: 'discarded'
      termination: InfrastructureError
      message: string
      /** Null where it is not tried again in this run. */
      retryInMs: number | null
    } & Position)
  | ({
      type: 'counted'
      /** Null where the agent ran earlier, and the trial was only graded. */
      ending: { termination: Termination; agentMs: number } | null
      tests: { passed: number; total: number } | null
    } & Position)

/** Estimates the time left from the mean of each kind of work, such as one arm on one task. */
export class Pace {
  readonly #kinds = new Map<string, { left: number; seen: number; ms: number }>()

  expect(kind: string, count = 1): void {
    this.#of(kind).left += count
  }

  observe(kind: string, ms: number): void {
    const entry = this.#of(kind)
    entry.seen++
    entry.ms += ms
  }

  get leftMs(): number | null {
    const kinds = [...this.#kinds.values()]
    const means = kinds.filter(({ seen }) => seen > 0).map(({ ms, seen }) => ms / seen)
    if (means.length === 0) return null
    const usual = means.reduce((a, b) => a + b) / means.length
    return kinds.reduce((sum, { left, seen, ms }) => sum + left * (seen ? ms / seen : usual), 0)
  }

  #of(kind: string) {
    const entry = this.#kinds.get(kind) ?? { left: 0, seen: 0, ms: 0 }
    this.#kinds.set(kind, entry)
    return entry
  }
}
