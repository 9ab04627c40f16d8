import type { TestModule } from 'vitest/node'
import { SetupError } from '../base/errors.ts'
import { promptsOf, type ShownPrompt } from '../engine/inspect/prompts.ts'
import { declarationsIn, settingsOf } from '../vitest/plugin/project.ts'
import { type Selection, withExperiments } from './load.ts'
import { lookOf } from './look.ts'
import { formatPrompts } from './output/prompts.ts'
import { withResources } from './project.ts'

export interface PromptsOptions extends Selection {
  count: number
  json?: boolean
}

/** Gives the exit code: 1 where a rewrite failed. */
export async function printPrompts(filters: string[], options: PromptsOptions): Promise<number> {
  const { count, json, ...selection } = options
  const prompts = await withExperiments(
    filters,
    selection,
    (vitest, files) => vitest.collectTests(files),
    (modules) => rewriteAll(modules, count),
  )
  if (prompts.length === 0) {
    throw new SetupError(
      'No selected arm rewrites its spec or takes another. Give one a prompt: restyle(style), or a spec.',
    )
  }
  console.log(
    json ? JSON.stringify({ prompts }, null, 2) : formatPrompts(prompts, lookOf(process.env)),
  )
  return Number(prompts.some(({ text }) => text === null))
}

function rewriteAll(modules: TestModule[], count: number): Promise<ShownPrompt[]> {
  return withResources(async (resources) => {
    const prompts: ShownPrompt[] = []
    for (const module of modules) {
      for (const { arms } of declarationsIn([module])) {
        prompts.push(...(await promptsOf(arms, count, settingsOf(module.project), resources)))
      }
    }
    return prompts
  })
}
