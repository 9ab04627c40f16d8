import type { CheckedExperiment } from '../plan/plan.ts'
import { versionOf } from '../plan/preview.ts'
import { claimsOf, outlineOf } from '../plan/sample-requests.ts'
import type { ArmProfile } from '../prepare/profile.ts'
import type { Workshop } from '../run-resources.ts'

// An earlier run's trial is cancelled only once an edit is known to have made it stale.

/** `arms` are all that `files` now have. What a prompt function gives is not known yet. */
export function cancelIfChanged(
  { flights }: Workshop,
  files: { file: string }[],
  arms: { arm: ArmProfile }[],
): void {
  for (const flight of flights) {
    const wanted = arms.some(({ arm }) =>
      arm.cells.some((cell) => outlineOf(cell) === flight.outline),
    )
    if (!wanted && files.some(({ file }) => file === flight.file)) flight.cancel()
  }
}

export function cancelIfUnplanned(workshop: Workshop, experiment: CheckedExperiment): void {
  for (const flight of workshop.flights) {
    const own = flight.file === experiment.file && flight.experiment === experiment.name
    const wanted = experiment.arms
      .flatMap(claimsOf)
      .some(
        ({ fingerprint, prompts }) =>
          fingerprint === versionOf(flight.fingerprint) &&
          prompts[flight.number - 1] === flight.prompt,
      )
    if (own && !wanted) flight.cancel()
    const doing = `waiting for ${flight.arm} #${flight.number}, which the edit does not change`
    if (!flight.cancelled) workshop.onProgress({ type: 'preparing', doing })
  }
}
