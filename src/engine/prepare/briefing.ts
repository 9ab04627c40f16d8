import { hashTree, overlay, type Tree, treeOf } from '../../base/files/tree.ts'
import { hashData } from '../../base/hash.ts'
import { CLAIM_REQUESTS, languageFor } from '../../parts/prompt/claim.ts'
import type { Cell, PreparedArm } from './prepared.ts'

/** All that one trial's agent is given. */
export interface Brief {
  prompt: string
  /** The follow-up messages. */
  turns: string[]
  workspace: Tree
  inputHash: string | null
  viewpoint: string | null
}

export const givesAnswers = ({ answer, task }: PreparedArm['settings']) => Boolean(answer || !task)

/** Adds what the arm's harness and options ask for to a prompt, once any rewrite is done. */
export async function briefFor(
  { harness, settings }: Pick<PreparedArm, 'harness' | 'settings'>,
  cell: Pick<Cell, 'workspace'>,
  trial: { prompt: string; number: number },
): Promise<Brief> {
  const { prompt = trial.prompt, files } =
    (await harness?.prepare({ prompt: trial.prompt, number: trial.number })) ?? {}
  const request = settings.claim && CLAIM_REQUESTS[languageFor(trial.prompt)]
  const messages = [prompt, ...(settings.turns ?? [])]
  // The claim is read from the last reply.
  if (request) messages.push(`${messages.pop()?.trimEnd()}\n\n${request}\n`)
  const [shared = prompt, ...turns] = messages
  const workspace = files ? overlay(cell.workspace, treeOf(files)) : cell.workspace
  const { viewpoints = [] } = settings
  const viewpoint = viewpoints[(trial.number - 1) % viewpoints.length] ?? null
  return {
    prompt: viewpoint ? `${viewpoint}\n\n${shared}` : shared,
    turns,
    workspace,
    inputHash: givesAnswers(settings) ? hashData([shared, hashTree(workspace), ...turns]) : null,
    viewpoint,
  }
}

/** What decides those additions. Undefined where there are none. */
export function briefingIdentity({ harness, settings }: Pick<PreparedArm, 'harness' | 'settings'>) {
  const claim = settings.claim ? CLAIM_REQUESTS : undefined
  const { viewpoints } = settings
  const turns = settings.turns?.length ? settings.turns : undefined
  return harness || claim || viewpoints || turns
    ? { harness: harness?.identity.prepare, claim, viewpoints, turns }
    : undefined
}
