import { availableParallelism } from 'node:os'
import { relative, resolve } from 'node:path'
import { formatMined, formatOutcome } from '../../reporters/terminal/mined.ts'
import { dollars } from '../base/units.ts'
import type { Errand } from '../engine/ask-model.ts'
import { askOnce, prepareOwnModel } from '../engine/ask-model.ts'
import { Spending } from '../engine/dispatch/budget.ts'
import { mine } from '../engine/mine/mine.ts'
import type { SpecWriter } from '../engine/mine/spec.ts'
import { lookOf } from './look.ts'
import type { ProjectOptions, VitestFlags } from './project.ts'
import { checkContextOf, projectSettings, setVariables, withResources } from './project.ts'
import { nextSteps, writeSuiteExperiment } from './suite-experiment.ts'

const MOST_AT_A_TIME = 4
const DAY_MS = 86_400_000
const SPEC: Errand = {
  noun: 'spec',
  where: '--model',
  doing: 'Specs are to be written',
  priced: 'a model',
}

export interface MineFlags extends ProjectOptions, Pick<VitestFlags, 'sandbox'> {
  count: number
  output: string
  since?: number
  until?: number
  path: string[]
  maxLines: number
  maxFiles: number
  setup?: string
  model?: string
  concurrency?: number
  json?: boolean
}

/** Gives the exit code: 1 where it has no task to show, or was interrupted. */
export async function printMined(repository: string, flags: MineFlags): Promise<number> {
  const { count, since = -Infinity, until = Infinity, maxLines, maxFiles, setup } = flags
  setVariables({ sandbox: flags.sandbox })
  const settings = await projectSettings(flags)
  const model = flags.model && (await prepareOwnModel({ model: flags.model }, SPEC, settings))
  const output = resolve(flags.output)
  const shown = (path: string) => relative(process.cwd(), path)
  const spending = new Spending()

  return withResources(async (resources, print) => {
    const printAside = (text: string) => print(text, process.stderr)
    const asking = model && {
      settings,
      spending,
      signal: resources.signal,
      db: await resources.db(settings.location),
    }
    const writer: SpecWriter | undefined =
      model && asking
        ? async (system, prompt) => (await askOnce(model, SPEC, { system, prompt }, asking)).text
        : undefined
    const mined = await mine(
      {
        ...{ repository, count, output, setup, writer, maxLines, maxFiles },
        ...{ sinceMs: since, untilMs: until + DAY_MS - 1, paths: flags.path },
        concurrency: flags.concurrency ?? Math.min(MOST_AT_A_TIME, availableParallelism()),
        onOutcome: (outcome, found) =>
          printAside(
            formatOutcome(
              'folder' in outcome ? { ...outcome, folder: shown(outcome.folder) } : outcome,
              found,
              count,
            ),
          ),
      },
      checkContextOf(resources, settings),
    )
    const tasks = mined.tasks.map((task) => ({ ...task, folder: shown(task.folder) }))
    const experiment =
      tasks.length > 0 ? shown(writeSuiteExperiment('mined', settings.root, output)) : null
    const result = { ...mined, tasks, experiment }
    if (spending.spentUsd > 0) printAside(` The specs cost ${dollars(spending.spentUsd)}.`)
    const next = experiment ? nextSteps(settings.root, experiment) : []
    console.log(
      flags.json
        ? JSON.stringify(result, null, 2)
        : `\n${formatMined(result, next, lookOf(process.env))}`,
    )
    return Number(tasks.length === 0 || resources.signal.aborted)
  })
}
