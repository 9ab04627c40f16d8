// Works out how a repository's own tests grade a task: the runner, its folder and the hidden files.
import { SetupError } from '../../base/errors.ts'
import { isInstalled } from '../../base/files/installed.ts'
import { filterTree, isAtOrBelow, overlay, present, type Tree } from '../../base/files/tree.ts'
import { listNames } from '../../base/words.ts'
import { RUNNER_NAMES, RUNNERS, type RunnerName } from '../grader/project/registry.ts'
import type { TestRunner } from '../grader/project/test-runner.ts'
import { hasTestName, isInTestFolder, testPathMatcher } from '../grader/test-paths.ts'
import type { CommandSetting, GraderSetting, ProjectGrading, ProjectSetting } from './task.ts'

export interface ProjectFiles {
  starter: Tree
  /** What the `fix` changes, tests and source alike. */
  change: Tree | undefined
  /** The task folder's own. */
  hidden: Tree
  solution: Tree | undefined
}

/** A `SetupError` from here is a clause about the task. */
export async function resolveProject(
  setting: ProjectSetting & Partial<CommandSetting>,
  files: ProjectFiles,
): Promise<{ grader: GraderSetting; project: ProjectGrading; hidden: Tree; solution?: Tree }> {
  const { starter, change } = files
  const { run, report, args = '', tests: globs = [], ignore = [], only } = setting
  const reference = present(overlay(starter, change, files.solution, files.hidden))
  const changed = [...present(overlay(change ?? new Map(), files.solution, files.hidden)).keys()]
  const found =
    run && report
      ? { cwd: '', runner: (await import('../grader/command.ts')).commandRunner({ run, report }) }
      : await findRunner(setting, reference, changed).then(({ runner, ...where }) => ({
          ...where,
          runner: runner.open({ starter, reference, cwd: where.cwd, args }),
        }))
  const { runner, cwd } = found
  const isTest = testPathMatcher({ cwd, globs, isTestFile: (path) => runner.isTestFile(path) })
  const part = (tests: boolean) => change && filterTree(change, (path) => isTest(path) === tests)
  const solved = part(false)
  return {
    grader: 'name' in found ? { ...setting, project: found.name, cwd } : setting,
    project: { runner, cwd, isTest, ignore, only, addsCanary: !run },
    hidden: overlay(part(true) ?? new Map(), files.hidden),
    solution: solved ? overlay(solved, files.solution) : files.solution,
  }
}

async function findRunner({ project, cwd }: ProjectSetting, reference: Tree, changed: string[]) {
  if (cwd && ![...reference.keys()].some((path) => isAtOrBelow(path, cwd))) {
    throw new SetupError(
      `grader.cwd is "${cwd}", and the workspace has no such folder. Correct it.`,
    )
  }
  const inside = changed.filter((path) => !isInstalled(path) && (!cwd || isAtOrBelow(path, cwd)))
  // Fixtures and docs say less about where the tests are than the tests themselves do.
  const telling = [inside.filter(hasTestName), inside.filter(isInTestFolder), inside]
  const paths = telling.find((some) => some.length > 0) ?? (cwd ? [`${cwd}/`] : [])

  const candidates: { name: RunnerName; runner: TestRunner; cwd: string }[] = []
  for (const name of project ? [project] : RUNNER_NAMES) {
    const runner = await RUNNERS[name]()
    const located = runner.locate(reference, paths)
    if (project || located !== undefined)
      candidates.push({ name, runner, cwd: cwd ?? located ?? '' })
  }
  const [only, other] = candidates
  if (only && !other) return only
  const claimsTests = ({ runner, cwd }: (typeof candidates)[number]) => {
    try {
      const { isTestFile } = runner.open({ starter: reference, reference, cwd, args: '' })
      return paths.some(isTestFile)
    } catch (error) {
      if (error instanceof SetupError) return false
      throw error
    }
  }
  const [claiming, rival] = candidates.filter(claimsTests)
  if (claiming && !rival) return claiming
  const doubt = only
    ? `its tests could be run by ${listNames(candidates.map(({ name }) => name))}`
    : `nothing shows which of ${listNames([...RUNNER_NAMES])} runs its tests`
  throw new SetupError(
    `${doubt}. Name the runner in task.yaml, as in "grader: { project: ${only?.name ?? 'pytest'} }", with "cwd" if it runs in one package. For any other runner, give "grader: { run, report }".`,
  )
}
