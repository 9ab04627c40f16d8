import { createPostgresBackend } from 'bullmq'
import { hashData } from '../../base/hash.ts'
import type { DeclaredArm } from '../../data/arm.ts'
import type { ArmProfile, CellProfile } from '../../data/profile.ts'
import type { State } from '../../data/record.ts'
import type { AttemptRequest } from '../dispatch/executor.ts'

/** An arm, and the hash of a stored tree with all the files that it reads. */
export interface Parcel {
  arm: DeclaredArm
  bundle: string
  /** A budget refuses agents whose cost can't be known. */
  budgetUsd: number | undefined
}

/** With no `work`, the worker only checks the arm. */
export interface JobData extends Parcel {
  /** A lease of the run's. The job is given up once that is gone. */
  wanted: string
  work?: AttemptRequest & { task: string; cell: string }
}

export interface JobProgress {
  state?: State
  usd?: number
}

export type CheckResult = { profile: ArmProfile } | { problem: string }

export interface WorkerLease {
  lanes: number
}

/** Workers and runs renew their leases this often. */
export const BEAT_MS = 500

export const workerLeases = (queue: string) => `worker:${queue}:`

/** The same on two machines only if a trial there means the same. */
export const cellIdentity = ({ identity, graded, scoredBy }: CellProfile) =>
  hashData([identity, graded, scoredBy])

/** The last two arguments of a BullMQ queue or worker. */
export function backendFor<Options>(url: string, options: Options) {
  const connection = { connectionString: url, schema: 'trials_queue', migrate: true }
  return [{ ...options, connection }, createPostgresBackend] as const
}
