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
  /** By fingerprint, the preferred one first. */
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
    if (earlier) chosen.set(cell, earlier.sampleId)
  }
  for (const [fingerprint, candidates] of samples) {
    const twins = cells.filter((cell) => cell.fingerprint === fingerprint && !resumeOnly(cell))
    const free = candidates
      .filter(({ holder }) => !holder || !absentArms.includes(holder.arm))
      .slice(0, twins.length)
    const take = (cell: Cell, index: number) => {
      const [sample] = index < 0 ? [] : free.splice(index, 1)
      if (sample) chosen.set(cell, sample.id)
    }
    // Identical arms keep their own samples first, so that their results don't change places.
    for (const cell of twins) {
      take(
        cell,
        free.findIndex(({ holder }) => is(cell, holder)),
      )
    }
    for (const cell of twins) if (!chosen.has(cell)) take(cell, 0)
  }
  return chosen
}
