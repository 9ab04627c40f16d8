import { hashTree, overlay } from '../../base/files/tree.ts'
import { hashData } from '../../base/hash.ts'
import type { CellProfile } from '../../data/profile.ts'
import type { PreparedScorer } from '../../parts/scorer/scorer.ts'
import { hashWorkspace } from '../../parts/task/repository.ts'
import { briefingIdentity } from './briefing.ts'
import type { Cell, PreparedArm } from './prepared.ts'

/**
 * What the agent meets. A new one means new trials. Of a prompt that varies by trial it covers
 * the first; the store holds each trial to its own prompt as well.
 */
export const runFingerprint = ({ identity }: Pick<CellProfile, 'identity'>, prompt: string) =>
  hashData({ prompt, ...identity })

export function runIdentity(arm: PreparedArm, cell: Cell): CellProfile['identity'] {
  const { task, workspace, agentFiles, sandboxes, recipe, limits } = cell
  const { agent } = arm.settings
  return {
    rewrite: recipe && [recipe.key, recipe.rewriter.settings.per],
    briefing: briefingIdentity(arm),
    workspace: hashWorkspace(task, overlay(workspace, agentFiles.workspace)),
    git: task.madeRepository || undefined,
    support: agentFiles.support && hashTree(agentFiles.support),
    extensions: task.extensions,
    // It may hold a variable's value, and a profile is stored.
    agent: hashData(arm.agent.identity),
    limits,
    // A price decides nothing but where a cost limit falls.
    price: limits.costUsd && 'price' in agent ? agent.price : undefined,
    sandbox: sandboxes.identity,
  }
}

/** What decides a scorer's values. A new one means only scoring again. */
export function scoreFingerprint(
  { name, identity, readsTests }: PreparedScorer,
  gradedBy: string | undefined,
): string {
  return hashData({ name, identity, gradedBy: readsTests ? gradedBy : undefined })
}
