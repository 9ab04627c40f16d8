// Grades with a repository's own test runner, on the author's tests and settings.
import { randomUUID } from 'node:crypto'
import {
  filterTree,
  hashTree,
  overlay,
  present,
  sameEntry,
  type Tree,
} from '../../../base/files/tree.ts'
import { quote } from '../../../base/shell.ts'
import { listNames } from '../../../base/words.ts'
import type { Sandbox } from '../../sandbox/sandbox.ts'
import type { ProjectGrading, Task } from '../../task/task.ts'
import { authorsFiles } from '../authors-files.ts'
import type { Grader, GradingJob, ProcessResults } from '../grader.ts'
import { type Ownership, restoreAuthorsFiles } from '../restore.ts'
import { shadowMatcher } from '../test-paths.ts'
import type { ProjectJob } from './test-runner.ts'

const PATHS_PER_FIND = 500

export function projectGrader(task: Task, hidden: Tree, project: ProjectGrading): Grader {
  const { runner, isTest, addsCanary } = project
  const authors = overlay(authorsFiles(task), hidden)
  const filesOf = (tree: Tree) => filterTree(tree, (_, { type }) => type !== 'folder')
  // What the solution has in a test folder is part of the work, unless it is a test itself.
  const isWork = (path: string) =>
    Boolean(task.solution?.has(path)) && !hidden.has(path) && !runner.isTestFile(path)
  const isAuthorsTest = (path: string) => isTest(path) && !isWork(path)
  const tests = [...filesOf(present(authors)).keys()].filter(
    (path) => hidden.has(path) || isAuthorsTest(path),
  )
  const shadows = shadowMatcher(tests)

  function ownerOf(path: string): Ownership {
    if (isAuthorsTest(path) || (shadows(path) && !authors.has(path))) return 'author'
    const owner = runner.ownerOf(path)
    return owner === 'agent' && hidden.has(path) ? 'author' : owner
  }

  const written = filesOf(present(overlay(task.starter, task.solution, hidden)))
  const deciding = filterTree(written, (path) => ownerOf(path) !== 'agent')
  const isWatched = (path: string) =>
    ownerOf(path) === 'author' && (runner.isTestFile(path) || runner.ownerOf(path) === 'author')
  const watched = [...[...deciding.keys()].filter(isWatched), ...(runner.withInlineTests ?? [])]
  const jobs = new WeakMap<GradingJob, ProjectJob>()
  function projectJob(job: GradingJob): ProjectJob {
    const { workspace, canary } = job
    const made = jobs.get(job) ?? {
      workspace: restoreAuthorsFiles(workspace, authors, ownerOf),
      unrestored: workspace,
      canary,
    }
    jobs.set(job, made)
    return made
  }

  return {
    identity: hashTree(deciding),
    addsCanary,
    placesTests: true,
    check: async () => {},
    contents(job) {
      const own = projectJob(job)
      const { workspace, support } = runner.extraFiles(own)
      return { workspace: overlay(own.workspace, workspace), support }
    },
    async run(sandbox, job, signal) {
      const mark = `"$TMPDIR"/.${randomUUID()}`
      await sandbox.exec({ run: `: > ${mark}` }, signal)
      const { batches, output } = await runner.run(sandbox, projectJob(job), signal)
      const changed = batches.length > 0 ? await changedSince(sandbox, mark, watched) : []
      const undone = [...filesOf(present(job.workspace))].flatMap(([path, entry]) => {
        const own = !sameEntry(entry, task.starter.get(path) ?? task.setupFiles?.get(path))
        return own && !sameEntry(entry, projectJob(job).workspace.get(path)) ? path : []
      })
      const said = `Tests and their settings were put back as the task has them in: ${listNames(undone)}.\n`
      return {
        batches: changed.length > 0 ? [...batches, changed] : batches,
        output: undone.length > 0 ? said + output : output,
      }
    },
  }
}

/** A solution could rewrite a test before that test loads, but it can't set a file's change time. */
async function changedSince(
  sandbox: Sandbox,
  mark: string,
  paths: string[],
): Promise<ProcessResults> {
  const finds: string[] = []
  for (let at = 0; at < paths.length; at += PATHS_PER_FIND) {
    const words = paths.slice(at, at + PATHS_PER_FIND).map((path) => quote(`./${path}`))
    finds.push(`find ${words.join(' ')} -prune -cnewer ${mark}`)
  }
  const { stdout } = await sandbox.exec({ run: finds.join('\n') }, AbortSignal.timeout(30_000))
  return (stdout.match(/(?<=^\.\/).+/gm) ?? []).map((path) => ({
    name: `${path} stays unchanged while the tests run`,
    file: path,
    status: 'failed',
    message: 'A test or its settings were changed while the tests ran.',
  }))
}
