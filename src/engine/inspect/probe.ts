import { resolve } from 'node:path'
import { rateOf } from '../../analysis/summary/estimates.ts'
import { explained } from '../../base/errors.ts'
import { overlay, type Tree } from '../../base/files/tree.ts'
import type { Rate } from '../../data/metrics.ts'
import { counts } from '../../data/record.ts'
import type { BackendContext } from '../../parts/sandbox/backend.ts'
import type { SandboxName } from '../../parts/sandbox/registry.ts'
import { sandboxDescriptor } from '../../parts/sandbox/registry.ts'
import type { SandboxSetting } from '../../parts/sandbox/schema.ts'
import { findTasks } from '../../parts/task/find.ts'
import { loadTask, NO_TASK, noTask } from '../../parts/task/load.ts'
import type { StoredSample } from '../../store/history.ts'
import { runOn, solutionOf } from '../attempt/run-on.ts'
import type { Environments } from '../prepare/environments.ts'

const OUTPUT_BYTES = 4096

export interface Probe {
  run: string
  timeMs: number
  /** Files to lay over each solution. */
  files: Tree
  /** Where the probe runs. Default: the sandbox that the trial ran in. */
  sandbox?: SandboxName
}

/** What a probe did on one version of an arm, on one task. */
export interface ProbeResult extends Omit<StoredSample, 'trials' | 'sandbox'> {
  /** The share that exited 0. A solution that could not be kept counts against it. */
  passed: Rate
  /** `code` is null where the command timed out, or there was nothing to run it on. */
  trials: { id: string; number: number; code: number | null; output: string }[]
}

export async function probeSample(
  { trials: stored, sandbox: ranIn, ...sample }: StoredSample,
  { run, timeMs, files, sandbox }: Probe,
  context: BackendContext & { environments: Environments },
): Promise<ProbeResult> {
  const { root, signal, onWork, environments } = context
  const task = await explained(`The trials of "${sample.arm}" can't be probed: `, () =>
    sample.task === NO_TASK
      ? noTask(root)
      : loadTask(findTasks(root, [resolve(root, sample.task)])[0] as string, context),
  )
  // A probe runs the agent's code, so it gets no less isolation than the user has asked for now.
  const { gradingSandboxes } = await environments.forGrading(
    task,
    sandbox ?? sandboxToRepeat(ranIn),
  )
  const trials: ProbeResult['trials'] = []
  for (const trial of stored.filter(({ figures }) => counts(figures))) {
    const { id, number } = trial.figures
    onWork(`probing ${sample.arm} #${number}`)
    const work = await trial.work()
    const solution = work && solutionOf(work)
    if (!solution) {
      trials.push({ id, number, code: null, output: '(no workspace was kept)' })
      continue
    }
    const contents = {
      ...solution,
      workspace: overlay(solution.workspace, files),
      hide: [task.folder],
    }
    const command = { run: `exec 2>&1; ${run}`, timeMs, maxBytes: OUTPUT_BYTES }
    const { code, stdout, aborted } = await runOn(gradingSandboxes, contents, command, signal)
    trials.push({
      id,
      number,
      ...(aborted ? { code: null, output: '(timed out)' } : { code, output: stdout }),
    })
  }
  return { ...sample, passed: rateOf(trials.map(({ code }) => Number(code === 0))), trials }
}

/** Work that was graded on a machine with its own programs is probed on the same. */
function sandboxToRepeat(ranIn: StoredSample['sandbox']): SandboxSetting | undefined {
  if (typeof ranIn !== 'string') return ranIn
  const { grades, usesHostPrograms } = sandboxDescriptor(ranIn)?.capabilities ?? {}
  return grades && !usesHostPrograms ? (ranIn as SandboxName) : undefined
}
