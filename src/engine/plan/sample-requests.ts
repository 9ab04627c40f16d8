import type { ArmProfile, CellProfile } from '../../data/profile.ts'
import { runFingerprint } from '../prepare/fingerprint.ts'
import type { CellIdentity } from './reuse.ts'

/** One arm on one task, and the trials that it asks for. */
export interface TrialRequest extends CellIdentity {
  cell: CellProfile
  /** One for each trial. Empty where the trial has yet to rewrite the spec. */
  prompts: string[]
  /** The fingerprint as far as it is known without a prompt function. */
  outline: string
}

export const outlineOf = (cell: CellProfile) => runFingerprint(cell, cell.prompt)

export function requestsOf(arm: ArmProfile): TrialRequest[] {
  return arm.cells.map((cell, index) => {
    const prompts = arm.prompts?.[index] ?? Array(arm.n).fill(cell.prompt)
    return {
      cell,
      prompts,
      arm: arm.name,
      task: cell.task,
      fingerprint: runFingerprint(cell, prompts[0]),
      outline: outlineOf(cell),
      opaque: arm.opaque,
    }
  })
}
