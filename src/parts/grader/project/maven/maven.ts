// Grades a repository with Maven and its own Surefire.
import { SetupError } from '../../../../base/errors.ts'
import { isAtOrBelow, textAt, treeOf } from '../../../../base/files/tree.ts'
import { inFolder } from '../folders.ts'
import type { TestRunner } from '../test-runner.ts'
import { classFile } from './class-file.ts'
import { installLine } from './command.ts'
import { pomMerge } from './merge-pom.ts'
import { isPom, isSource, isTestOf, moduleHolding, modulesIn, reactorOf } from './modules.ts'
import { CANARY_FILE, runMaven } from './run.ts'
import { configuresTests, foreignPackages, isInPackage, wildcardShadows } from './shadows.ts'
import { admitCanary, canaryClass } from './surefire.ts'

const DECLARES_TESTS = /junit|testng|spock|kotest|Test\b|\btest/

export const mavenRunner: TestRunner = {
  locate(reference, paths) {
    const modules = modulesIn(reference)
    const owners = (paths.length > 0 ? paths : ['pom.xml']).flatMap((path) => {
      const module = moduleHolding(modules, path)
      const isOwn =
        module &&
        (isTestOf(module, path) ||
          isAtOrBelow(path, module.sourceFolder) ||
          [`${module.folder}/`, inFolder(module.folder, 'pom.xml')].includes(path))
      return isOwn ? module : []
    })
    return owners[0] && reactorOf(modules, owners[0].folder)
  },

  open(project) {
    const { starter, reference, cwd, args } = project
    const modules = modulesIn(reference)
    const path = inFolder(cwd, 'pom.xml')
    const main = modules.find(({ folder }) => folder === cwd)
    if (!main) {
      throw new SetupError(
        `Maven needs ${path}, and the workspace has none. Set grader.cwd to the folder that has the pom.xml.`,
      )
    }
    if (!main.pom) throw new SetupError(`its ${path} is not well-formed XML. Correct it.`)

    const isTestFile = (file: string) => modules.some((module) => isTestOf(module, file))
    const tests = [...reference.keys()].filter(isTestFile)
    const root = reactorOf(modules, cwd)
    const classes = tests.filter(
      (file) => isSource(file) && DECLARES_TESTS.test(textAt(reference, file) ?? ''),
    )
    const tested = modules.filter(
      (module) =>
        (!root || isAtOrBelow(module.folder, root)) &&
        classes.some((file) => isTestOf(module, file)),
    )
    const foreign = foreignPackages(reference, isTestFile)
    const shadows = wildcardShadows(reference, tests)
    const merge = pomMerge(modules.flatMap(({ pom }) => pom ?? []))
    return {
      tools: ['mvn'],
      install: starter.has(path)
        ? { run: installLine(project, tested, merge), tools: ['mvn'] }
        : undefined,
      isTestFile,
      ownerOf(file) {
        if (isPom(file)) return merge
        const standsIn = shadows(file) || foreign.some((name) => isInPackage(file, name))
        return standsIn || configuresTests(file) ? 'author' : 'agent'
      },
      extraFiles: ({ workspace, canary }) => ({
        workspace: admitCanary(modulesIn(workspace), args, canary).poms,
        support: treeOf({ [CANARY_FILE]: classFile(canaryClass(canary), canary) }),
      }),
      run: (sandbox, job, signal) =>
        runMaven({ ...project, tested, tests, foreign }, sandbox, job, signal),
    }
  },
}
