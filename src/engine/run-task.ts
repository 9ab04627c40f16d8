import { basename } from 'node:path'
import { z } from 'zod'
import type { RunSummary } from '../analysis/summary/summary.ts'
import { SetupError } from '../base/errors.ts'
import { strict } from '../base/input/check.ts'
import { milliseconds, positiveInt, text } from '../base/input/values.ts'
import { STYLE_NAMES } from '../data/arm.ts'
import type { DeclaredComparison } from '../data/comparison.ts'
import type { ArmProfile } from '../data/profile.ts'
import { AGENT_NAMES, agentDescriptor } from '../parts/agent/registry.ts'
import { Spending } from './dispatch/budget.ts'
import { Run } from './run.ts'
import type { RunResources } from './run-resources.ts'
import type { Settings } from './settings.ts'

/** What an arm can be given without code. None of it names a program or an address. */
export const plainArm = {
  agent: z.enum(AGENT_NAMES).optional(),
  model: text.optional(),
  spec: text.optional(),
  style: z.enum(STYLE_NAMES).optional(),
  rewriter: text.optional(),
  append: text.optional(),
  harness: z.enum(['featureList']).optional(),
  claim: z.boolean().optional(),
}

export const taskRequestSchema = strict({
  task: text,
  n: positiveInt.max(100_000).optional(),
  timeMs: milliseconds.optional(),
  detect: z
    .number()
    .optional()
    .describe('Draws tasks until a verdict on a difference of this size is in.'),
  ...plainArm,
  arms: z.array(strict({ name: text, ...plainArm })).optional(),
})

type Plain = Omit<z.output<typeof taskRequestSchema>, 'arms'>
/** The command line may add these options, which a request to the server may not. */
type Own = { command?: string; script?: string }

export type TaskRequest = Plain & Own & { arms?: (Partial<Plain> & Own & { name: string })[] }

function optionsOf(name: string, arm: Plain & Own) {
  const { task, n, timeMs, spec, style, rewriter, append, harness, claim, command, script } = arm
  const model = script ? { kind: 'scripted', path: script } : arm.model
  const kind = arm.agent ?? (command ? 'command' : model && 'builtin')
  if (!kind) {
    throw new SetupError(
      `Arm "${name}" has no agent. Give it a model, or an agent such as "reference".`,
    )
  }
  if (style && append)
    throw new SetupError(`Arm "${name}" has both a style and a text to append. Keep one.`)
  const agent = {
    kind,
    ...(agentDescriptor({ kind }).capabilities.takesModel && { model }),
    ...(!arm.agent && command && { run: command }),
  }
  const prompt = style
    ? { kind: 'restyle', style, ...(rewriter && { model: rewriter }) }
    : append && { kind: 'function' }
  return {
    task,
    n,
    spec,
    agent,
    prompt,
    claim,
    harness: harness && { kind: harness },
    limits: { timeMs },
  }
}

/** Sets the second arm against the first. Several race against it. */
function drawnComparison([control, ...variants]: ArmProfile[], detect: number): DeclaredComparison {
  const [variant] = variants
  if (!control || !variant) {
    throw new SetupError('"detect" compares arms. Give at least two, with the control first.')
  }
  const on = control.cells.some(({ graded }) => graded) ? 'succeeded' : 'completed'
  const race = variants.length > 1
  return {
    arms: [variant.name, control.name],
    pairs: variants.map(({ name }) => [name, control.name]),
    options: race ? { on, detect } : { on, stopEarly: { detect } },
    race,
  }
}

/** Runs arms on some tasks, as an experiment with no file and no gate. */
export async function runTask(
  { arms: given, detect, ...shared }: TaskRequest,
  settings: Settings,
  resources: RunResources,
  spending = new Spending(),
) {
  const outline = { name: basename(shared.task), file: 'trials run' }
  const plain = (given?.length ? given : [{ name: shared.agent ?? 'agent' }]).map((arm) => ({
    ...shared,
    ...arm,
  }))
  const twice = plain.find(({ name }, index) => plain.findIndex((arm) => arm.name === name) < index)
  if (twice) throw new SetupError(`Two arms are named "${twice.name}". Rename one.`)
  const arms = plain.map((arm) => ({
    name: arm.name,
    experiment: outline.name,
    file: outline.file,
    options: optionsOf(arm.name, arm),
  }))
  const run = new Run({ location: settings.location, resources, spending })
  let summary: RunSummary | undefined
  try {
    const [checked] = await run.check(settings, [{ file: outline.file, arms, comparisons: [] }])
    const prompted = arms.map((arm, index) => {
      const { append } = plain[index] ?? {}
      const { cells = [], n = 0 } = checked?.arms[index] ?? {}
      const prompts = cells.map(({ spec }) => Array<string>(n).fill(`${spec}\n${append}\n`))
      return { ...arm, prompts: append ? prompts : undefined }
    })
    const experiment = await run.plan(settings, {
      ...outline,
      arms: prompted,
      absentArms: [],
      gates: [],
      comparisons: detect === undefined ? [] : [drawnComparison(checked?.arms ?? [], detect)],
      gateStops: [],
    })
    for (const { name } of arms) await experiment.collect(name)
  } finally {
    summary = await run.end(true)
  }
  return summary as RunSummary
}
