import type { ArmProfile, CellProfile } from '../../data/profile.ts'
import { isPaid } from '../../parts/provider/choose.ts'
import { putTree } from '../../store/blobs.ts'
import type { Database } from '../../store/tables.ts'
import { givesAnswers } from './briefing.ts'
import { describeSetUp, isOpaque } from './description.ts'
import { runIdentity } from './fingerprint.ts'
import type { Cell, PreparedArm } from './prepared.ts'

const MATERIAL_BYTES = 4 * 2 ** 20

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
    serial: arm.cells.some(({ serial }) => serial),
    opaque: isOpaque(arm),
    provider: agent.needs?.model?.route.endpoint.url ?? agent.label,
    description: describeSetUp(arm),
    cells,
  }
}

async function cellProfile(
  arm: PreparedArm,
  cell: Cell,
  db: () => Promise<Database>,
): Promise<CellProfile> {
  const { task, spec, recipe, grading, scorers } = cell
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
    scoredBy: [...scorers.keys()],
  }
}

function costsMoney({ agent, cells, judges }: PreparedArm): boolean {
  return (
    agent.paid ||
    judges.some(({ description }) => description.paid) ||
    cells.some(({ recipe }) => recipe && isPaid(recipe.rewriter.settings))
  )
}
