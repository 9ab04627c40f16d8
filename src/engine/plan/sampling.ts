import { hashData } from '../../base/hash.ts'
import { type Unfinished, unfinished } from '../../store/runs.ts'
import { finishedIn, type Sample, samplesOf } from '../../store/samples.ts'
import type { Database } from '../../store/tables.ts'
import type { Settings } from '../settings.ts'
import type { CheckedExperiment } from './plan.ts'
import { asPreview, type WatchPass } from './preview.ts'
import { chooseSamples } from './reuse.ts'
import { type CellClaim, claimsOf } from './sample-requests.ts'

export interface SamplingContext {
  runId: number
  settings: Pick<Settings, 'reuse' | 'seed' | 'preview' | 'shard'>
  /** `since` is the session's first run. */
  watch?: WatchPass & { since: number }
}

export interface Sampling {
  claims: CellClaim[]
  /** The stored sample that a claim goes on with. */
  chosen: Map<CellClaim, number>
  /** A hash of what the claims ask for, and the last run of that if it never completed. */
  plan: string
  earlier: Unfinished | undefined
}

/** Decides how many trials each cell gets, and from which sample. */
export async function sample(
  db: Database,
  experiment: CheckedExperiment,
  context: SamplingContext,
): Promise<Sampling> {
  const { watch, settings } = context
  const whole = await choose(db, experiment, experiment.arms.flatMap(claimsOf), context)
  if (!watch) return whole
  const paid = experiment.arms.filter((arm) => arm.paid).map(({ name }) => name)
  const claims: CellClaim[] = []
  for (const claim of whole.claims) {
    const sampleId = whole.chosen.get(claim)
    const missing = claim.prompts.length - (sampleId ? await finishedIn(db, sampleId) : 0)
    const wanted = watch.memory.wants(experiment.file, claim, watch.full)
    const full = wanted || !paid.includes(claim.arm) || missing <= settings.preview
    claims.push(full ? claim : asPreview(claim, settings.preview))
  }
  const same = claims.every((claim) => whole.claims.includes(claim))
  return same ? whole : choose(db, experiment, claims, context)
}

async function choose(
  db: Database,
  experiment: CheckedExperiment,
  claims: CellClaim[],
  { runId, settings: { reuse, shard }, watch }: SamplingContext,
): Promise<Sampling> {
  const { file, name, absentArms } = experiment
  const plan = hashData([
    file,
    name,
    claims.map(({ arm, task, fingerprint, prompts }) => [arm, task, fingerprint, prompts.length]),
    ...(shard ? [shard] : []),
  ])
  const earlier = reuse === 'never' ? undefined : await unfinished(db, plan, runId)
  const samples = new Map<string, Sample[]>()
  for (const fingerprint of new Set(claims.map((claim) => claim.fingerprint))) {
    samples.set(fingerprint, await samplesOf(db, fingerprint, experiment))
  }
  const chosen = chooseSamples(claims, reuse, { unfinished: earlier, samples, absentArms, watch })
  for (const claim of claims) if (claim.cell.merged) chosen.set(claim, claim.cell.merged.sampleId)
  return { claims, chosen, plan, earlier }
}
