import { existsSync } from 'node:fs'
import { dirname, relative, resolve } from 'node:path'
import { globSync } from 'tinyglobby'
import { formatCheck } from '../../reporters/terminal/task-check.ts'
import type { TaskCheck } from '../analysis/task-check.ts'
import { SetupError } from '../base/errors.ts'
import { isWithin } from '../base/files/paths.ts'
import { readText } from '../base/input/text.ts'
import { plural } from '../base/units.ts'
import { DEFAULT_REPEATS, runTaskCheck } from '../engine/inspect/task-check.ts'
import type { SandboxName } from '../parts/sandbox/registry.ts'
import { findTasks } from '../parts/task/find.ts'
import { TASK_FORMATS } from '../parts/task/registry.ts'
import { lookOf } from './look.ts'
import { checkContextOf, type ProjectOptions, projectSettings, withResources } from './project.ts'

export interface CheckFlags extends ProjectOptions {
  repeats?: number
  sandbox?: SandboxName
  json?: boolean
}

/** Gives the exit code: 1 where a task is unsound. */
export async function printChecks(patterns: string[], options: CheckFlags): Promise<number> {
  const { repeats = DEFAULT_REPEATS, sandbox, json } = options
  const settings = await projectSettings(options)
  const folders =
    patterns.length > 0 ? findTasks(process.cwd(), patterns) : tasksBelow(process.cwd())
  const checks: TaskCheck[] = []
  await withResources(
    async (resources, print) => {
      const context = { ...checkContextOf(resources, settings), repeats, sandbox }
      for (const folder of folders) {
        const check = await runTaskCheck(folder, relative(settings.root, folder) || '.', context)
        checks.push(check)
        if (!json) print(formatCheck(check, lookOf(process.env)))
      }
    },
    { quiet: true },
  )
  const unsound = checks.filter(({ problems }) => problems.length > 0).length
  const verdict = ` ${plural(checks.length, 'task')} checked: ${unsound} failed, ${checks.length - unsound} passed.`
  console.log(json ? JSON.stringify({ tasks: checks }, null, 2) : verdict)
  return Number(unsound > 0)
}

/** Every folder that has a spec and hidden tests, or is a task of another format. */
function tasksBelow(cwd: string): string[] {
  const find = (pattern: string) =>
    globSync(`**/${pattern}`, {
      cwd,
      onlyFiles: false,
      expandDirectories: false,
      ignore: ['**/node_modules/**'],
    })
  const described = new Set(find('{spec.md,task.yaml}').map(dirname))
  const folders = [
    ...find('{hidden,solution}')
      .map(dirname)
      .filter((folder) => described.has(folder)),
    ...find('task.yaml')
      .filter((path) => /^(fix|grader):/m.test(readText(resolve(cwd, path), path)))
      .map(dirname)
      .filter((folder) => existsSync(resolve(cwd, folder, 'spec.md'))),
    ...TASK_FORMATS.flatMap(({ mark }) => find(mark).map((path) => path.slice(0, -mark.length))),
  ].map((folder) => resolve(cwd, folder))
  const outermost = [...new Set(folders)].filter(
    (one, _, all) => !all.some((other) => other !== one && isWithin(one, other)),
  )
  if (outermost.length > 0) return outermost.sort()
  throw new SetupError('There is no task with hidden tests here or below. Name a task folder.')
}
