import type { DeclaredArm, PromptFunction } from '../../data/arm.ts'
import type { TrialRecord } from '../../data/record.ts'
import type { Material } from '../../data/tally.ts'
import type { CollectReply } from '../protocol.ts'
import type { Declared } from './declare.ts'

export interface ArmEntry extends Declared {
  data: DeclaredArm
  prompt: PromptFunction | undefined
  /** What the arm's agents are shown, once the arm has been checked. */
  material?: Material
  /** The arm's figures, once its trials have been collected. */
  result?: CollectReply
  /** Fetched for the first gate that runs after that. */
  records?: TrialRecord[]
}

export interface GateEntry extends Declared {
  assertions: () => unknown
  advisory: boolean
  stopEarly: boolean
}
