import type { InfrastructureError, State, Termination } from './record.ts'

/** Where an experiment stands, and which trial it is at. */
export interface Position {
  arm: string
  /** The trial's task. Null where the arm has only one. */
  task: string | null
  number: number
  /** Of the trials that this run has work to do on. */
  done: number
  total: number
  /** Tasks are still being drawn, so the total will grow. */
  drawing?: boolean
  /** Trials that are under way. */
  running: number
  /** An estimate from the trials so far. Null before there is one. */
  leftMs: number | null
}

export type Progress =
  | { type: 'preparing'; doing: string }
  /** `atMost` says that a stopping rule may spare some of the trials. */
  | ({
      type: 'planned'
      run: string
      experiment: string
      atMost: boolean
      preview: boolean
      /** Tasks will be drawn until a verdict is in. Their trials are not among those to run. */
      drawing?: boolean
    } & Workload)
  | { type: 'stopped'; arms: string[]; n: number; spared: number }
  | ({ type: 'state'; state: State } & Position)
  | ({
      type: 'discarded'
      termination: InfrastructureError
      message: string
      /** The wait before the next attempt. Null where this run makes no other. */
      retryInMs: number | null
    } & Position)
  | ({
      type: 'counted'
      /** Null where the agent ran earlier, and the trial was only graded. */
      ending: { termination: Termination; agentMs: number } | null
      tests: { passed: number; total: number } | null
    } & Position)

export interface Workload {
  toRun: number
  /** Those of the reused trials that are to be graded again. */
  toGrade: number
  reused: number
}
