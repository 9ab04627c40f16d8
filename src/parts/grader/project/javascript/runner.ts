// Vitest, Jest, Mocha and node:test, each as a repository's own scripts start it.
import { posix } from 'node:path'
import { isInstalled } from '../../../../base/files/installed.ts'
import { type Tree, textAt } from '../../../../base/files/tree.ts'
import { toolsNamedIn } from '../../../sandbox/tools/known.ts'
import { runRunner } from '../../runner.ts'
import { isInTestFolder } from '../../test-paths.ts'
import type { Project, ProjectRunner, TestRunner } from '../test-runner.ts'
import { FRAMEWORKS, type FrameworkName } from './frameworks.ts'
import { isScript } from './imports.ts'
import { installOf } from './install.ts'
import { commandsIn, foldersAround, locate } from './locate.ts'
import { dependenciesIn } from './manifest.ts'
import { isManifest, mergeManifest } from './merge-manifest.ts'
import { settingsMatcher } from './settings.ts'
import { stepsOf } from './steps.ts'
import { ASSERTION_LIBRARIES, agentsSettings, supportFiles } from './support.ts'

const TEST_NAME = /[^/][._-](test|spec)(-d)?\.[cm]?[jt]sx?$|\.[cm]?[jt]sx?\.snapshot$/
const DECLARES_TEST = /^(describe|suite|test|it)(\.\w+)*\(\s*['"`[]/m
const EXPORTS = /^(export\s|module\.exports\b|exports\.)/m

export function javascriptRunner(name: FrameworkName): TestRunner {
  return {
    locate: (reference, paths) => locate(name, reference, paths),
    open: (project) => open(name, project),
  }
}

function open(name: FrameworkName, { starter, reference, cwd, args }: Project): ProjectRunner {
  const framework = FRAMEWORKS[name]
  const commands = commandsIn(name, reference, cwd)
  const steps = stepsOf(name, reference, commands, args)
  const folders = [
    ...new Set([...steps.map((step) => step.folder), ...foldersAround(reference, cwd)]),
  ]
  const isSetting = settingsMatcher(framework, {
    starter,
    reference,
    folders,
    commands: steps.flatMap((step) =>
      'line' in step ? [] : { folder: step.folder, line: `${step.program} ${step.args}` },
    ),
  })
  const paths = [...reference.keys()].filter((path) => !isInstalled(path))
  const oddlyNamed = new Set(paths.filter((path) => readsAsTest(reference, path)))
  const isTestFile = (path: string) =>
    TEST_NAME.test(path) || Boolean(framework.testFile?.test(path)) || oddlyNamed.has(path)

  function mergeFor(path: string) {
    const own = commands.filter(({ folder }) => posix.join(folder, 'package.json') === path)
    const called = own.flatMap(({ scripts }) => scripts)
    const isScript = (script: string) => called.includes(script)
    return mergeManifest({ keys: framework.manifestKeys, isScript })
  }

  const dependencies = folders.flatMap((folder) => dependenciesIn(reference, folder))
  const settings = {
    runner: name,
    steps,
    libraries: ASSERTION_LIBRARIES.filter((library) => dependencies.includes(library)),
    authors: paths.filter((path) => isTestFile(path) || isInTestFolder(path) || isSetting(path)),
  }
  return {
    tools: toolsNamedIn(steps.map((step) => ('line' in step ? step.line : '')).join('\n')),
    install: installOf(starter, cwd),
    isTestFile,
    ownerOf: (path) => (isManifest(path) ? mergeFor(path) : isSetting(path) ? 'author' : 'agent'),
    extraFiles: (job) => ({
      support: supportFiles(
        { ...settings, canary: job.canary },
        name === 'vitest' ? agentsSettings(job, starter, isSetting) : undefined,
      ),
    }),
    run: (sandbox, _job, signal) => runRunner(sandbox, ['node', 'javascript/project.mjs'], signal),
  }
}

/** A project may give its tests any name. They declare tests at the top, and export nothing. */
function readsAsTest(tree: Tree, path: string): boolean {
  const text = isScript(path) ? (textAt(tree, path) ?? '') : ''
  return DECLARES_TEST.test(text) && !EXPORTS.test(text)
}
