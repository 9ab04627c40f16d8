import { existsSync } from 'node:fs'
import { join, relative, resolve } from 'node:path'
import { inert } from '../../reporters/terminal/text.ts'
import { SetupError } from '../base/errors.ts'
import { readText } from '../base/input/text.ts'
import { plural } from '../base/units.ts'
import { listNames } from '../base/words.ts'
import { HARNESS_FIELDS, rowsIn, taskOfRow } from '../parts/task/swe-bench.ts'
import { writeTaskFolder } from '../parts/task/write.ts'
import { print } from './look.ts'
import type { ProjectOptions } from './project.ts'
import { projectSettings } from './project.ts'
import { nextSteps, writeSuiteExperiment } from './suite-experiment.ts'

const REFUSALS_SHOWN = 10

export interface ImportFlags extends ProjectOptions {
  output: string
  clones?: string
  json?: boolean
}

/** Gives the exit code: 1 where a row was refused. */
export async function importRows(file: string, flags: ImportFlags): Promise<number> {
  const { root } = await projectSettings(flags)
  const output = resolve(flags.output)
  const origin = { root, clones: flags.clones && resolve(flags.clones) }
  const rows = rowsIn(readText(file, file), file)
  if (rows.length === 0) throw new SetupError(`${file} has no rows.`)
  const tasks: { folder: string; kept: boolean }[] = []
  const refused: string[] = []
  for (const { row, where } of rows) {
    try {
      const { name, files } = taskOfRow(row, where, origin)
      const folder = relative(process.cwd(), join(output, name))
      if (tasks.some((task) => task.folder === folder))
        throw new SetupError(
          `${where} has the instance_id of an earlier row, ${name}. Give it another.`,
        )
      const kept = existsSync(folder)
      if (!kept) writeTaskFolder(folder, files)
      tasks.push({ folder, kept })
    } catch (error) {
      if (!(error instanceof SetupError)) throw error
      refused.push(error.message)
    }
  }
  const unused = HARNESS_FIELDS.filter((field) => rows.some(({ row }) => Object(row)[field]))
  const notes = [
    'Each task’s setup is worked out from its repository. An old commit may need a "setup" or an "image" in its task.yaml.',
    ...(unused.length > 0 ? [`The rows’ ${listNames(unused)} went unused.`] : []),
  ]
  const experiment =
    tasks.length > 0
      ? relative(process.cwd(), writeSuiteExperiment('imported', root, output))
      : null
  const kept = tasks.filter((task) => task.kept).length
  print({ tasks, refused, notes, experiment }, flags, () =>
    [
      `Wrote ${plural(tasks.length - kept, 'task')} to ${flags.output}${kept > 0 ? `, and kept ${kept} that ${kept > 1 ? 'were' : 'was'} there` : ''}.`,
      ...(refused.length > 0 ? [`Refused ${plural(refused.length, 'row')}:`] : []),
      ...refused.slice(0, REFUSALS_SHOWN).map((message) => `  ${inert(message)}`),
      ...(experiment
        ? [
            ...notes,
            '\nNone has been proved yet. Next:',
            ...['npx trials check', ...nextSteps(root, experiment)].map((line) => `  ${line}`),
          ]
        : []),
    ].join('\n'),
  )
  return Number(refused.length > 0)
}
