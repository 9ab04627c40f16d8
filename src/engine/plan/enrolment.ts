import type { ArmProfile, CellProfile } from '../../data/profile.ts'
import { putBlob } from '../../store/blobs.ts'
import { addCell } from '../../store/runs.ts'
import type { EnrolledTrial, Enrolment } from '../../store/samples.ts'
import type { Database } from '../../store/tables.ts'
import { originalAmong } from '../prepare/description.ts'
import type { TrialRequest } from './sample-requests.ts'

export interface PlannedTrial extends EnrolledTrial {
  arm: ArmProfile
  cell: CellProfile
  fingerprint: string
  outline: string
}

/** A cell that is stored, and can be given trials. */
export interface OpenCell {
  arm: ArmProfile
  request: TrialRequest
  enrolment: Omit<Enrolment, 'prompts'>
  planned(trial: EnrolledTrial): PlannedTrial
}

interface CellPlace {
  arm: ArmProfile
  armId: number
  sampleId: number
  n: number
  /** All arms of its experiment. */
  arms: ArmProfile[]
}

export async function openCell(
  db: Database,
  request: TrialRequest,
  { arm, armId, sampleId, n, arms }: CellPlace,
): Promise<OpenCell> {
  const { cell, task, fingerprint, outline } = request
  const variant = ({ spec, rewrite }: CellProfile) => ({ spec, rewritten: Boolean(rewrite) })
  const peers = arms.flatMap(({ cells, specFile }) =>
    cells.flatMap((peer) => (peer.task === task ? { ...variant(peer), file: specFile } : [])),
  )
  const original = originalAmong(variant(cell), peers)
  const gradeFingerprint = cell.graded?.by ?? null
  const cellId = await addCell(db, {
    arm_id: armId,
    task,
    n,
    sample_id: sampleId,
    answer: arm.answer,
    grade_fingerprint: gradeFingerprint,
    scored_by: cell.scoredBy.join(' ') || null,
    hidden: cell.graded?.hidden,
    original: original === null ? null : await putBlob(db, original),
  })
  const { spec, scoredBy, merged } = cell
  return {
    arm,
    request,
    enrolment: { cellId, sampleId, gradeFingerprint, scoredBy, spec, fresh: merged?.fresh },
    planned: (trial) => ({ ...trial, arm, cell, fingerprint, outline }),
  }
}
