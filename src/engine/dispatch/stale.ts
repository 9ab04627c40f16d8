import type { ArmProfile } from '../../data/profile.ts'
import type { CheckedExperiment } from '../plan/checked-experiment.ts'
import { withDraws } from '../plan/draw-rule.ts'
import { versionOf } from '../plan/preview.ts'
import { outlineOf, requestsOf } from '../plan/sample-requests.ts'
import type { RunResources } from '../run-resources.ts'

// An earlier run's trial is cancelled only once an edit is known to have made it stale.

/** `arms` are all that `files` now have. What a prompt function gives is not known yet. */
export function cancelIfChanged(
  { runningTrials }: RunResources,
  files: { file: string }[],
  arms: { arm: ArmProfile }[],
): void {
  for (const running of runningTrials) {
    const wanted = arms.some(({ arm }) =>
      arm.cells.some((cell) => outlineOf(cell) === running.outline),
    )
    if (!wanted && files.some(({ file }) => file === running.file)) running.cancel()
  }
}

export function cancelIfUnplanned(resources: RunResources, experiment: CheckedExperiment): void {
  for (const running of resources.runningTrials) {
    const own = running.file === experiment.file && running.experiment === experiment.name
    const wanted = withDraws(experiment.arms.flatMap(requestsOf), experiment.draws).some(
      ({ fingerprint, prompts, drawnWith }) =>
        fingerprint === versionOf(running.fingerprint) &&
        prompts[drawnWith ? 0 : running.number - 1] === running.prompt,
    )
    if (own && !wanted) running.cancel()
    const doing = `waiting for ${running.arm} #${running.number}, which the edit does not change`
    if (!running.cancelled) resources.onProgress({ type: 'preparing', doing })
  }
}
