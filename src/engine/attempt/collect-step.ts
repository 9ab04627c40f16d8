import { overlay, type Tree, TreeError } from '../../base/files/tree.ts'
import { readClaim } from '../../parts/prompt/claim.ts'
import type { Sandbox } from '../../parts/sandbox/sandbox.ts'
import type { Outcome } from '../../store/attempts.ts'
import type { ReadyTrial } from '../prepare/prepared.ts'
import type { Attempt } from './attempt.ts'
import type { AgentEnd } from './supervise.ts'

/** A sandbox, or what was rescued from one. */
export type WorkSource = Pick<Sandbox, 'snapshot' | 'copyOut'>

/** Takes what an agent has left. `given` is the workspace that it started with. */
export async function collectWork(
  attempt: Attempt,
  sandbox: WorkSource,
  given: Tree,
  end: AgentEnd,
): Promise<Outcome> {
  const [outcome] = await Promise.all([
    attempt.blaming('sandbox_error', () => outcomeIn(sandbox, attempt.trial, given, end)),
    // A store that fails will fail again on the outcome, where that is reported.
    attempt.enter('metrics_collecting').catch(() => {}),
  ])
  return outcome
}

async function outcomeIn(
  sandbox: WorkSource,
  { cell: { setupLayer, imageFiles }, arm: { redactor } }: ReadyTrial,
  given: Tree,
  end: AgentEnd,
): Promise<Outcome> {
  const { termination, agentMs, disturbances, reply = null, detail = null } = end
  // What an agent last said before a limit cut it off is no verdict on its work.
  const ownEnding = termination === 'completed' || termination === 'agent_error'
  const outcome = {
    termination,
    detail,
    agentMs,
    reply,
    disturbances,
    claim: ownEnding ? readClaim(reply) : null,
  }
  let snapshot: string | null = null
  try {
    snapshot = (await sandbox.snapshot?.()) ?? null
    const workspace = redactor.tree(await sandbox.copyOut())
    const before = imageFiles ? overlay(imageFiles, given) : given
    const diff = redactor.text(setupLayer.diff(redactor.tree(before), workspace))
    return { ...outcome, snapshot, workspace, diff }
  } catch (error) {
    if (!(error instanceof TreeError)) throw error
    const lost = { ...outcome, snapshot, workspace: null, diff: null }
    if (snapshot) return lost
    return {
      ...lost,
      termination: termination === 'completed' ? 'agent_error' : termination,
      detail: `The workspace could not be kept: ${redactor.text(error.message)}.`,
    }
  }
}
