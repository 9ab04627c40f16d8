import { randomInt } from 'node:crypto'
import { hashData } from '../../base/hash.ts'
import type { PlannedComparison } from '../../data/comparison.ts'
import { distinctMetrics } from '../../data/metrics.ts'
import type { ArmDescription, ArmProfile } from '../../data/profile.ts'
import type { Workload } from '../../data/progress.ts'
import type { GateResult } from '../../data/record.ts'
import { addArm, addExperiment, lastSeed, narrowCell, sizeCell } from '../../store/runs.ts'
import { enrol, newSample } from '../../store/samples.ts'
import type { Database } from '../../store/tables.ts'
import { type CellVersion, versionsOf } from '../../store/versions.ts'
import { shardName, sharedSeed, shareOf } from '../shards/shard.ts'
import { beginDraws } from './begin-draws.ts'
import type { CheckedExperiment, ExperimentOutline } from './checked-experiment.ts'
import type { Drawer } from './drawer.ts'
import type { OpenCell, PlannedTrial } from './enrolment.ts'
import { openCell } from './enrolment.ts'
import { inBlocks } from './order.ts'
import { isPreview, versionOf } from './preview.ts'
import type { TrialRequest } from './sample-requests.ts'
import { type SamplingContext, sample } from './sampling.ts'
import { Stopper } from './stopping.ts'

export interface Plan {
  id: number
  name: string
  file: string
  gates: GateResult[]
  comparisons: PlannedComparison[]
  stoppers: Stopper[]
  /** Its trials are among `trials` only as far as they were stored. */
  drawer: Drawer | undefined
  arms: ArmProfile[]
  /** The names of those that get only a preview. */
  previews: string[]
  armIds: Map<string, number>
  /** All of them, finished or not, in the order in which they run. */
  trials: PlannedTrial[]
}

/** Decides which trials are reused and which are to run, and stores that. Run in a transaction. */
export async function planExperiment(
  db: Database,
  experiment: CheckedExperiment,
  context: SamplingContext,
): Promise<Plan> {
  const { name, file, arms, comparisons } = experiment
  const { runId, settings, watch } = context
  const { shard } = settings
  const { requests, chosen, plan, earlier } = await sample(db, experiment, context)
  // Reused trials were put in order by the earlier seed, which is then the one to print.
  const inherited = chosen.size > 0 ? await lastSeed(db, experiment) : undefined
  const agreed =
    requests[0]?.cell.merged?.seed ?? settings.seed ?? (shard && sharedSeed(file, name))
  const seed = agreed ?? earlier?.seed ?? inherited ?? randomInt(1_000_000)
  const gates = experiment.gates.map(
    (gate): GateResult => ({ ...gate, status: 'not_evaluated', message: null, warnings: [] }),
  )
  const id = await addExperiment(db, { run_id: runId, file, name, seed, plan }, gates, comparisons)

  const requestsOf = (arm: ArmProfile) => requests.filter((request) => request.arm === arm.name)
  const previewed = (arm: ArmProfile) => requestsOf(arm).some((one) => isPreview(one.fingerprint))
  // A rule needs every block, so it waits until the shards are merged.
  const declared = shard ? [] : experiment.rules
  const rules = declared.filter((rule) => !rule.arms.some(previewed))
  // Without its rule, such an arm would run to the largest n.
  const waiting = declared
    .flatMap((rule) => (rules.includes(rule) ? [] : rule.arms))
    .filter((arm) => !previewed(arm))
  const drawn = experiment.draws?.arms ?? []
  const draws = drawn.some(previewed) ? undefined : experiment.draws
  const previews = arms.filter(
    (arm) => previewed(arm) || waiting.includes(arm) || (!draws && drawn.includes(arm)),
  )

  const uses = arms.flatMap(({ description }) => description.uses ?? [])
  const armIds = new Map<string, number>()
  const trials: PlannedTrial[] = []
  const enrolled = new Map<number, number[]>()
  const drawnCells: OpenCell[] = []
  for (const arm of arms) {
    const rule = rules.find((rule) => rule.arms.includes(arm))
    const isDrawn = draws?.arms.includes(arm)
    const description: ArmDescription = {
      ...arm.description,
      shard: shard && shardName(shard),
      metrics:
        uses.length > 0
          ? distinctMetrics([...(experiment.metrics ?? []), ...uses])
          : experiment.metrics,
      stopEarly: rule && { by: rule.by, maxN: arm.n },
      ...(draws &&
        isDrawn && { stopEarly: { by: 'comparison', maxN: draws.settings.maxPairs }, drawn: true }),
      preview: previews.includes(arm) ? { fullN: arm.n } : undefined,
    }
    const previousId = watch && (await previousOf(db, experiment, requestsOf(arm), watch.since))
    const armId = await addArm(db, id, arm.name, description, {
      previousId,
      profile: shard && { ...arm, prompts: undefined },
    })
    armIds.set(arm.name, armId)
    for (const request of requestsOf(arm)) {
      const { prompts, drawnWith } = request
      const sampleId = chosen.get(request) ?? (await newSample(db, request))
      const n = isDrawn ? 0 : prompts.length
      const cell = await openCell(db, request, { arm, armId, sampleId, n, arms })
      if (isDrawn) {
        drawnCells.push(cell)
        continue
      }
      const own = await enrol(db, { ...cell.enrolment, prompts })
      const { cellId } = cell.enrolment
      enrolled.set(
        cellId,
        own.map((trial) => trial.id),
      )
      const waits = drawnWith || waiting.includes(arm)
      const unpaid = waits ? own.findIndex(({ step }) => step === 'agent') : -1
      if (unpaid >= 0) await sizeCell(db, cellId, unpaid)
      for (const trial of unpaid < 0 ? own : own.slice(0, unpaid)) trials.push(cell.planned(trial))
    }
  }
  const { concurrency } = settings
  const drawer =
    draws &&
    (await beginDraws(db, draws, drawnCells, { id, file, experiment: name, seed, concurrency }))
  for (const trial of drawer?.recorded ?? []) trials.push(trial)
  const stoppers = rules.map((rule) => new Stopper(rule, { id, armIds, comparisons }))
  for (const stopper of stoppers) await stopper.advance(db)
  const needed = trials.filter((trial) => !stoppers.some((stopper) => stopper.spares(trial)))
  const ordered = inBlocks(needed, seed, ({ arm, cell, number }) => ({
    arm: arm.name,
    task: cell.task,
    number,
  }))
  const share = shard ? shareOf(ordered, shard) : ordered
  const kept = new Set(share.map((trial) => trial.id))
  for (const [cellId, all] of shard ? enrolled : []) await narrowCell(db, cellId, all, kept)
  const lists = { gates, comparisons, stoppers, arms, previews: previews.map((arm) => arm.name) }
  return { id, name, file, ...lists, drawer, armIds, trials: share }
}

/** The arm's newest row of this watch session that is of another version. */
async function previousOf(
  db: Database,
  { file, name: experiment }: ExperimentOutline,
  requests: TrialRequest[],
  since: number,
): Promise<number | undefined> {
  const identity = (cells: CellVersion[]) =>
    hashData(cells.map((cell) => ({ ...cell, fingerprint: versionOf(cell.fingerprint) })))
  const now = identity(
    requests.map(({ task, fingerprint, cell }) => ({
      task,
      fingerprint,
      grade_fingerprint: cell.graded?.by ?? null,
    })),
  )
  const versions = await versionsOf(db, { file, experiment, arm: requests[0]?.arm ?? '' }, since)
  return [...versions].find(([, cells]) => identity(cells) !== now)?.[0]
}

export function workloadOf(trials: PlannedTrial[]): Workload {
  const toRun = trials.filter(({ step }) => step === 'agent').length
  const toGrade = trials.filter(({ step }) => step).length - toRun
  return { toRun, toGrade, reused: trials.length - toRun }
}
