// Grades a Go repository with `go test`.
import { SetupError } from '../../../../base/errors.ts'
import type { Tree } from '../../../../base/files/tree.ts'
import { hasTestName, isInTestFolder } from '../../test-paths.ts'
import { folderOf, foldersHolding, isInside } from '../folders.ts'
import type { Project, ProjectRunner, TestRunner } from '../test-runner.ts'
import { canaryFiles } from './canary.ts'
import { invocationsOf } from './command.ts'
import { goInstall } from './install.ts'
import { folderWith, isMatched, moduleFolders, modulesOf } from './layout.ts'
import { goOwnership } from './ownership.ts'
import { runGoTests } from './run.ts'
import { helperFiles } from './test-dependencies.ts'

export const goRunner: TestRunner = { locate, open }

function locate(reference: Tree, paths: string[]): string | undefined {
  if (paths.length === 0) {
    return folderWith(reference, 'go.mod', '') ?? folderWith(reference, 'go.work', '')
  }
  const sources = paths.filter((path) => path.endsWith('.go') && isMatched(path))
  // A fix may change nothing of its tests but their data.
  const data = paths.filter((path) => isInTestFolder(path) && !hasTestName(path))
  const homes = (sources.length > 0 ? sources : data).flatMap((path) => {
    const home = moduleFolders(reference).findLast((folder) => isInside(folderOf(path), folder))
    return home === undefined ? [] : [home ? `${home}/go.mod` : 'go.mod']
  })
  return homes.length > 0 ? foldersHolding(homes)[0] : undefined
}

function open(project: Project): ProjectRunner {
  const modules = modulesOf(project.reference)
  const invocations = invocationsOf(project, modules)
  if (invocations.length === 0) {
    throw new SetupError(
      `it has no go.mod in ${project.cwd || 'its root'}. Name the module's folder with grader: { project: go, cwd }.`,
    )
  }
  const helpers = helperFiles(modules)
  return {
    tools: ['go'],
    install: { run: goInstall(project, invocations), tools: ['go'] },
    isTestFile: (path) => path.endsWith('_test.go') || helpers.has(path),
    ownerOf: goOwnership(project, modules),
    extraFiles: ({ canary }) => ({ workspace: canaryFiles(modules, canary) }),
    run: (sandbox, job, signal) => runGoTests({ sandbox, job, modules, signal }, invocations),
  }
}
