import type { Unfinished } from '../store/runs.ts'
import type { Sample } from '../store/samples.ts'
import type { Reuse } from './settings.ts'

export interface Claimant {
  arm: string
  task: string
  fingerprint: string
  /** We can't see all that its agent depends on. */
  opaque: boolean
}

export interface History {
  unfinished: Unfinished | undefined
  /** By fingerprint, the newest first. */
  samples: Map<string, Sample[]>
  /** Arms of the experiment that this run leaves out. Their samples stay theirs. */
  absentArms: string[]
}

/** The stored sample that each cell goes on with, if any. No two cells get the same one. */
export function chooseSamples<Cell extends Claimant>(
  cells: Cell[],
  reuse: Reuse,
  { unfinished, samples, absentArms }: History,
): Map<Cell, number> {
  const chosen = new Map<Cell, number>()
  if (reuse === 'never') return chosen
  const is = (cell: Cell, other?: { arm: string; task: string }) =>
    cell.arm === other?.arm && cell.task === other.task
  const resumeOnly = (cell: Cell) => reuse === 'resume' || cell.opaque

  for (const cell of cells.filter(resumeOnly)) {
    const earlier = unfinished?.cells.find((other) => is(cell, other))
    // Another file's trouble is no reason to trust an agent that may have changed unseen.
    if (earlier && (!cell.opaque || unfinished?.cutShort)) chosen.set(cell, earlier.sampleId)
  }

  const reusing = cells.filter((cell) => !resumeOnly(cell))
  const samplesFor = (cell: Cell) => samples.get(cell.fingerprint) ?? []
  // Each arm keeps the sample that it last had, so that an unchanged file gives the same results.
  for (const cell of reusing) {
    const [own] = samplesFor(cell)
      .filter(({ holder }) => is(cell, holder))
      .sort((a, b) => (b.holder?.cellId ?? 0) - (a.holder?.cellId ?? 0))
    if (own) chosen.set(cell, own.id)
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
