import type { Unfinished } from '../../store/runs.ts'
import type { Sample, SampleKind } from '../../store/samples.ts'
import type { Reuse } from '../settings.ts'

export interface CellIdentity extends SampleKind {
  arm: string
  task: string
  /** We can't see all that its agent depends on. */
  opaque: boolean
}

export interface History {
  unfinished: Unfinished | undefined
  /** The stored samples of each `kindKey`, the newest first. */
  samples: Map<string, Sample[]>
  /** Arms of the experiment that this run leaves out. Their samples stay theirs. */
  absentArms: string[]
  /** In watch mode: the session's first run, and whether the user asked for this pass. */
  watch?: { since: number; full: boolean }
}

export const kindKey = ({ fingerprint, drawnWith = '' }: SampleKind) => fingerprint + drawnWith

/** The stored sample that each cell goes on with, if any. No two cells get the same one. */
export function chooseSamples<Cell extends CellIdentity>(
  cells: Cell[],
  reuse: Reuse,
  { unfinished, samples, absentArms, watch }: History,
): Map<Cell, number> {
  const chosen = new Map<Cell, number>()
  const is = (cell: Cell, other?: { arm: string; task: string }) =>
    cell.arm === other?.arm && cell.task === other.task
  const samplesFor = (cell: Cell) => samples.get(kindKey(cell)) ?? []
  const reusing = reuse === 'always' ? cells.filter(({ opaque }) => !opaque) : []

  for (const cell of cells) {
    const [own] = samplesFor(cell)
      .filter(({ holder }) => is(cell, holder))
      .sort((a, b) => (b.holder?.cellId ?? 0) - (a.holder?.cellId ?? 0))
    // Saving a file must not start again what the session has already run.
    const ofSession =
      watch && (own?.holder?.runId ?? 0) >= watch.since && !(cell.opaque && watch.full)
    const earlier = unfinished?.cells.find((other) => is(cell, other))
    // Another file's trouble is no reason to trust an agent that may have changed unseen.
    const resumes = !reusing.includes(cell) && (!cell.opaque || unfinished?.cutShort)
    // Each arm keeps the sample that it last had, so that an unchanged file gives the same results.
    if (own && (ofSession || reusing.includes(cell))) chosen.set(cell, own.id)
    else if (earlier && resumes) chosen.set(cell, earlier.sampleId)
  }
  for (const cell of reusing.filter((cell) => !chosen.has(cell))) {
    const taken = new Set(chosen.values())
    const newest = samplesFor(cell).find(
      ({ id, holder }) => !taken.has(id) && !(holder && absentArms.includes(holder.arm)),
    )
    if (newest) chosen.set(cell, newest.id)
  }
  return chosen
}
