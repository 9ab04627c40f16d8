import { existsSync } from 'node:fs'
import { join, relative, resolve } from 'node:path'
import { inert } from '../../reporters/terminal/text.ts'
import { SetupError } from '../base/errors.ts'
import { isFile, isWithin } from '../base/files/paths.ts'
import { readText } from '../base/input/text.ts'
import { parseJson } from '../base/lines.ts'
import { plural } from '../base/units.ts'
import { listNames } from '../base/words.ts'
import { isSkillEvals, skillOfEvals, taskOfEval } from '../parts/task/skill-evals.ts'
import { HARNESS_FIELDS, rowsIn, taskOfRow } from '../parts/task/swe-bench.ts'
import { writeTaskFolder } from '../parts/task/write.ts'
import { print } from './look.ts'
import type { ProjectOptions } from './project.ts'
import { projectSettings } from './project.ts'
import { nextSteps, writeSkillExperiment, writeSuiteExperiment } from './suite-experiment.ts'

const REFUSALS_SHOWN = 10

export interface ImportFlags extends ProjectOptions {
  output: string
  clones?: string
  json?: boolean
}

/** A file of one of the formats, ready to be made tasks of. */
interface ImportSource {
  /** Each `make` throws a `SetupError` for a row that gives no task. */
  rows: { where: string; make(): { name: string; files: Record<string, string | Buffer> } }[]
  /** The key that names a row. */
  idKey: string
  notes: string[]
  /** What to run first, with the line that leads to it. */
  next: [lead: string, ...commands: string[]]
  writeExperiment(): string
}

function sweBenchSource(
  text: string,
  file: string,
  root: string,
  flags: ImportFlags,
): ImportSource {
  const origin = { root, clones: flags.clones && resolve(flags.clones) }
  const rows = rowsIn(text, file)
  const unused = HARNESS_FIELDS.filter((field) => rows.some(({ row }) => Object(row)[field]))
  return {
    rows: rows.map(({ row, where }) => ({ where, make: () => taskOfRow(row, where, origin) })),
    idKey: 'instance_id',
    notes: [
      'Each task’s setup is worked out from its repository. An old commit may need a "setup" or an "image" in its task.yaml.',
      ...(unused.length > 0 ? [`The rows’ ${listNames(unused)} went unused.`] : []),
    ],
    next: ['None has been proved yet. Next:', 'npx trials check'],
    writeExperiment: () => writeSuiteExperiment('imported', root, resolve(flags.output)),
  }
}

function skillSource(
  { evals, skill_name }: { evals: unknown[]; skill_name?: unknown },
  file: string,
  root: string,
  flags: ImportFlags,
): ImportSource {
  const skill = skillOfEvals(file, skill_name)
  return {
    rows: evals.map((row, index) => {
      const place = { where: `${file}, eval ${index + 1}`, number: index + 1 }
      return { ...place, make: () => taskOfEval(row, place, skill) }
    }),
    idKey: 'id',
    notes: [
      'A judge sees the spec, the diff and the reply. It can’t check a binary file, or which steps the agent took: use ran() or usedTool() for those.',
      ...(isFile(join(skill.folder, 'SKILL.md'))
        ? []
        : ['No SKILL.md lies beside the evals, so put the skill’s folder in the experiment.']),
      ...(isWithin(root, skill.folder)
        ? [
            'The skill holds the whole project, which no agent may see. Make the project in the folder above it.',
          ]
        : []),
    ],
    next: ['The experiment pays for Claude Code and a judge. Next:', 'npx trials plan'],
    writeExperiment: () => writeSkillExperiment(skill, root, resolve(flags.output)),
  }
}

/** Gives the exit code: 1 where a row was refused. */
export async function importRows(file: string, flags: ImportFlags): Promise<number> {
  const { root } = await projectSettings(flags)
  const output = resolve(flags.output)
  const text = readText(file, file)
  const whole = parseJson(text)
  if (whole === undefined && /"evals"\s*:\s*\[/.test(text))
    throw new SetupError(
      `${file} is not valid JSON. Look for a stray comma, a comment or a code fence.`,
    )
  const { rows, idKey, notes, next, writeExperiment } = isSkillEvals(whole)
    ? skillSource(whole, file, root, flags)
    : sweBenchSource(text, file, root, flags)
  if (rows.length === 0) throw new SetupError(`${file} has no rows.`)
  const tasks: { folder: string; kept: boolean }[] = []
  const refused: string[] = []
  for (const { make, where } of rows) {
    try {
      const { name, files } = make()
      const folder = relative(process.cwd(), join(output, name))
      if (tasks.some((task) => task.folder === folder))
        throw new SetupError(
          `${where} has the ${idKey} of an earlier row, ${name}. Give it another.`,
        )
      const kept = existsSync(folder)
      if (!kept) writeTaskFolder(folder, files)
      tasks.push({ folder, kept })
    } catch (error) {
      if (!(error instanceof SetupError)) throw error
      refused.push(error.message)
    }
  }
  const experiment = tasks.length > 0 ? relative(process.cwd(), writeExperiment()) : null
  const [lead, ...commands] = next
  const kept = tasks.filter((task) => task.kept).length
  print({ tasks, refused, notes, experiment }, flags, () =>
    [
      `Wrote ${plural(tasks.length - kept, 'task')} to ${flags.output}${kept > 0 ? `, and kept ${kept} that ${kept > 1 ? 'were' : 'was'} there` : ''}.`,
      ...(refused.length > 0 ? [`Refused ${plural(refused.length, 'row')}:`] : []),
      ...refused.slice(0, REFUSALS_SHOWN).map((message) => `  ${inert(message)}`),
      ...(experiment
        ? [
            ...notes,
            `\n${lead}`,
            ...[...commands, ...nextSteps(root, experiment)].map((line) => `  ${line}`),
          ]
        : []),
    ].join('\n'),
  )
  return Number(refused.length > 0)
}
