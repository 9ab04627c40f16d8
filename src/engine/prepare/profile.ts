import { isPaid } from '../../parts/provider/choose.ts'
import { putTree } from '../../store/blobs.ts'
import type { ArmDescription } from '../../store/runs.ts'
import type { Database } from '../../store/tables.ts'
import type { Material } from '../../vitest/protocol.ts'
import { givesAnswers } from './briefing.ts'
import { describe, isOpaque } from './description.ts'
import { runIdentity } from './fingerprint.ts'
import type { Cell, PreparedArm } from './prepare.ts'

const MATERIAL_BYTES = 4 * 2 ** 20

/** All that planning needs of an arm. It is plain data, and so can come from another machine. */
export interface ArmProfile {
  name: string
  n: number
  /** The name of its spec's file. */
  specFile: string
  answer?: string
  /** Its result is an answer. */
  answers: boolean
  /** The small files that its agent starts with, where that is so. */
  material: Material['files']
  /** A trial of it can cost money. */
  paid: boolean
  /** We can't see all that its agent depends on. */
  opaque: boolean
  /** The same for arms that share a rate limit. */
  provider: string
  description: ArmDescription
  cells: CellProfile[]
}

export interface CellProfile {
  task: string
  spec: string | null
  /** Every trial's prompt, unless a function gives it. Empty where a trial has yet to rewrite the spec. */
  prompt: string
  rewrite?: { recipe: string; per: 'trial' | 'arm'; byModel: boolean }
  /** What the run fingerprint covers beside the prompt. */
  identity: Record<string, unknown>
  /** The grade fingerprint, and the stored listing of the hidden tests. */
  graded: { by: string; hidden: string } | null
  inspection: string | null
  /** Set where shards have been merged: their seed and sample, and the trials that they ran anew. */
  merged?: { seed: number; sampleId: number; fresh: number[] }
}

export async function profileOf(
  arm: PreparedArm,
  db: () => Promise<Database>,
): Promise<ArmProfile> {
  const { name, settings, agent, redactor } = arm
  const answers = givesAnswers(settings)
  const cells: CellProfile[] = []
  for (const cell of arm.cells) cells.push(await cellProfile(arm, cell, db))
  const entries = answers ? arm.cells.flatMap(({ workspace }) => [...workspace.values()]) : []
  return {
    name,
    n: settings.n,
    specFile: settings.spec,
    answer: settings.answer,
    answers,
    material: entries.flatMap((entry) =>
      entry.type === 'file' && entry.bytes.length <= MATERIAL_BYTES
        ? { text: redactor.text(String(entry.bytes)), hash: entry.hash }
        : [],
    ),
    paid: costsMoney(arm),
    opaque: isOpaque(arm),
    provider: agent.needs?.model?.route.endpoint.url ?? agent.label,
    description: describe(arm),
    cells,
  }
}

async function cellProfile(
  arm: PreparedArm,
  cell: Cell,
  db: () => Promise<Database>,
): Promise<CellProfile> {
  const { task, spec, recipe, grading, inspection = null } = cell
  const { prompt } = arm.settings
  return {
    task: task.name,
    spec,
    prompt: typeof prompt === 'string' ? prompt : recipe ? '' : (spec ?? ''),
    rewrite: recipe && {
      recipe: recipe.key,
      per: recipe.rewriter.settings.per,
      byModel: Boolean(recipe.rewriter.model),
    },
    identity: runIdentity(arm, cell),
    graded: grading && {
      by: grading.fingerprint,
      hidden: await putTree(await db(), grading.tests.files),
    },
    inspection,
  }
}

/** What we can't see into, such as a custom agent, is taken to cost money. */
function costsMoney({ settings: { agent }, cells }: PreparedArm): boolean {
  const rewrites = cells.some(({ recipe }) => recipe && isPaid(recipe.rewriter.settings))
  const reachesOut = agent.kind === 'command' && !agent.model && agent.secrets.length > 0
  return rewrites || reachesOut || agent.kind === 'custom' || ('model' in agent && isPaid(agent))
}
