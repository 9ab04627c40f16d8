import { z } from 'zod'
import { explained, messageOf, SetupError } from '../../../base/errors.ts'
import { check } from '../../../base/input/check.ts'
import { suggest } from '../../../base/input/suggest.ts'
import type { ToolCall, ToolSpec } from '../../provider/model.ts'
import { SandboxError } from '../../sandbox/sandbox.ts'
import { FILE_TOOLS } from './files.ts'
import type { ToolSettings } from './schema.ts'
import { shellTool } from './shell.ts'
import type { Exec, Narrator, ReadyTool, Tool, ToolOutcome } from './tool.ts'

/** Raise it when the model could be told something else of the same command. */
const REVISION = 1

const toolSchema = z.looseObject({
  name: z.string().regex(/^[A-Za-z_][\w-]{0,63}$/, 'Use up to 64 letters, digits, _ and -.'),
  description: z.string().min(1),
  parameters: z.looseObject({ type: z.literal('object') }),
  run: z.custom((run) => typeof run === 'function', 'It must be a function.'),
})
const outputSchema = z.union([
  z.string().transform((output) => ({ output, failed: false })),
  z.object({ output: z.string(), failed: z.boolean().default(false) }),
])

export interface Toolbox {
  specs: ToolSpec[]
  /** What decides the tools' results, beside their specs. */
  identity: unknown
  /** A bad call is the model's to repair, so it gets an answer instead of ending the trial. */
  run(call: ToolCall, exec: Exec): Promise<ToolOutcome>
}

export async function toolboxOf(settings: ToolSettings, root: string): Promise<Toolbox> {
  const modules: string[] = []
  const load = <T>(path: string, read: (value: unknown) => T) =>
    explained(`${path} can't be used: `, async () => {
      const { hash, value } = await (await import('../../../base/module/load.ts')).loadModule(
        root,
        path,
      )
      modules.push(hash)
      return read(value)
    })
  const narrator = settings.narrator ? await load(settings.narrator, narratorIn) : undefined
  const tools = new Map(
    [shellTool(settings, narrator), ...FILE_TOOLS].map((one) => [one.spec.name, one]),
  )
  for (const path of settings.add) {
    for (const own of await load(path, (value) => [value].flat().map(ownTool)))
      tools.set(own.spec.name, own)
  }
  const names = [...tools.keys()]
  const descriptions = new Map(Object.entries(settings.descriptions))
  const stray = [...descriptions.keys()].find((name) => !tools.has(name))
  if (stray) {
    throw new SetupError(
      `tools.descriptions names "${stray}", which is no tool. ${suggest(stray, names)}`,
    )
  }
  return {
    specs: [...tools.values()].map(({ spec }) => ({
      ...spec,
      description: descriptions.get(spec.name) ?? spec.description,
    })),
    identity: { revision: REVISION, feedback: settings.feedback, modules },
    run: async ({ name, input }, exec) =>
      tools.get(name)?.run(input, exec) ?? {
        output: `There is no tool "${name}". The tools are ${names.join(', ')}.`,
        failed: true,
      },
  }
}

function narratorIn(value: unknown): Narrator {
  if (typeof value === 'function') return value as Narrator
  throw new SetupError(
    'its default export must be a function from a report to { summary, nextSteps }.',
  )
}

function ownTool(value: unknown): ReadyTool {
  const { name, description, parameters } = check(
    toolSchema,
    value,
    () => 'its default export',
    'key',
  )
  return {
    spec: { name, description, parameters },
    async run(input, exec) {
      try {
        return check(
          outputSchema,
          await (value as Tool).run(input, { exec }),
          () => `The result of ${name}`,
        )
      } catch (error) {
        if (error instanceof SandboxError) throw error
        return { output: messageOf(error), failed: true }
      }
    },
  }
}
