import { hashData } from '../../base/hash.ts'
import { type Unfinished, unfinished } from '../../store/runs.ts'
import { finishedIn, type Sample, samplesOf } from '../../store/samples.ts'
import type { Database } from '../../store/tables.ts'
import type { Settings } from '../settings.ts'
import type { CheckedExperiment } from './checked-experiment.ts'
import { withDraws } from './draw-rule.ts'
import { asPreview, type WatchPass } from './preview.ts'
import { chooseSamples, kindKey } from './reuse.ts'
import { requestsOf, type TrialRequest } from './sample-requests.ts'

export interface SamplingContext {
  runId: number
  settings: Pick<Settings, 'reuse' | 'seed' | 'preview' | 'shard' | 'concurrency'>
  /** `since` is the session's first run. */
  watch?: WatchPass & { since: number }
}

export interface ChosenSamples {
  requests: TrialRequest[]
  /** The stored sample that a request goes on with. */
  chosen: Map<TrialRequest, number>
  /** A hash of what the requests ask for, and the last run of that if it never completed. */
  plan: string
  earlier: Unfinished | undefined
}

/** Decides how many trials each cell gets, and from which sample. */
export async function sample(
  db: Database,
  experiment: CheckedExperiment,
  context: SamplingContext,
): Promise<ChosenSamples> {
  const { watch, settings } = context
  const asked = withDraws(experiment.arms.flatMap(requestsOf), experiment.draws)
  const whole = await choose(db, experiment, asked, context)
  if (!watch) return whole
  const paid = experiment.arms.filter((arm) => arm.paid).map(({ name }) => name)
  const requests: TrialRequest[] = []
  for (const request of whole.requests) {
    const sampleId = whole.chosen.get(request)
    const missing = request.prompts.length - (sampleId ? await finishedIn(db, sampleId) : 0)
    const wanted = watch.memory.wants(experiment.file, request, watch.full)
    // Drawn arms have no set size, and an edit to one of them starts all of them anew.
    const cheap = request.drawnWith
      ? !experiment.draws?.arms.some((arm) => arm.paid)
      : !paid.includes(request.arm) || missing <= settings.preview
    const full = wanted || cheap
    requests.push(full ? request : asPreview(request, settings.preview))
  }
  const same = requests.every((request) => whole.requests.includes(request))
  return same ? whole : choose(db, experiment, requests, context)
}

async function choose(
  db: Database,
  experiment: CheckedExperiment,
  requests: TrialRequest[],
  { runId, settings: { reuse, shard }, watch }: SamplingContext,
): Promise<ChosenSamples> {
  const { file, name, absentArms } = experiment
  const plan = hashData([
    file,
    name,
    requests.map(({ arm, task, fingerprint, prompts, drawnWith }) => [
      arm,
      task,
      fingerprint,
      drawnWith ?? prompts.length,
    ]),
    ...(shard ? [shard] : []),
  ])
  const earlier = reuse === 'never' ? undefined : await unfinished(db, plan, runId)
  const samples = new Map<string, Sample[]>()
  for (const [key, kind] of new Map(requests.map((request) => [kindKey(request), request]))) {
    samples.set(key, await samplesOf(db, kind, experiment))
  }
  const chosen = chooseSamples(requests, reuse, { unfinished: earlier, samples, absentArms, watch })
  for (const request of requests)
    if (request.cell.merged) chosen.set(request, request.cell.merged.sampleId)
  return { requests, chosen, plan, earlier }
}
