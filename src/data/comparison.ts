import type { Rates } from '../stats/arguments.ts'
import type { StopFigures } from '../stats/sequential/inference.ts'
import type { On, ScoreName } from './metrics.ts'

interface Question extends Omit<Quantity, 'on'> {
  /** The largest difference that doesn't matter: 0.1 is 10 points of a rate. Allows "equivalent". */
  margin?: number
  /** Makes the verdict one about tasks like these, not only these. It needs at least five. */
  across?: 'tasks'
  /** The two rates to tell apart. Sets both arms' `n`, and stops them once the verdict is in. */
  stopEarly?: Rates
}

export interface CompareOptions extends Question {
  /** A rate or a measure. Default `succeeded`. */
  on?: On | ScoreName
}

/** A comparison as declared, not yet checked. */
export interface DeclaredComparison extends Contrast {
  options: unknown
}

/** Where a comparison's stopping rule ended its arms. */
export interface SequentialStop extends StopFigures {
  decision: 'different' | 'inconclusive'
  /** Trials an arm: those taken, the most that it could take, and those of a fixed sample. */
  n: number
  maxN: number
  fixedN: number
}

// Apart from `on`, since the schema's generator loses these fields' types through an Omit.
export interface ComparisonPlan extends Contrast, Question {
  /** False for one that stands in because the experiment declares none. */
  declared: boolean
  stop?: SequentialStop
}

export interface PlannedComparison extends ComparisonPlan {
  on: On
}

/** Two arms, or two groups whose arms are set against each other in pairs. */
export interface Contrast {
  arms: [string, string]
  pairs: [string, string][]
}

/** What is read off each trial. */
export interface Quantity {
  on: On
  /** For a measure. `completed` leaves timeouts and other endings out, which flatters an arm. */
  over?: 'all' | 'completed'
  /** For `completed` or `succeeded`: as if this had been the time limit. */
  withinMs?: number
}
