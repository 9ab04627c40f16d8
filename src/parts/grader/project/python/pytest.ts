// Grades a repository with its own pytest.
import { randomUUID } from 'node:crypto'
import { posix } from 'node:path'
import picomatch from 'picomatch'
import { isAtOrBelow } from '../../../../base/files/tree.ts'
import { quote } from '../../../../base/shell.ts'
import { OUTPUT_BYTES, readBatches } from '../../runner.ts'
import { foldersHolding, inFolder, upwardFrom } from '../folders.ts'
import type { Project, TestRunner } from '../test-runner.ts'
import { installFor } from './install.ts'
import { PYTEST_SCRIPT, pytestFiles } from './job.ts'
import { packageFolders, sourceFolders } from './layout.ts'
import { localPluginFiles, ownPlugins, pythonFiles, shadowing } from './modules.ts'
import {
  findSettings,
  listSetting,
  optionWords,
  ownerOfSettings,
  type PytestSettings,
  pathsSetting,
  settingsAt,
} from './settings.ts'

const MANIFESTS = ['pyproject.toml', 'setup.py', 'setup.cfg', 'Pipfile', 'requirements.txt']
const TEST_FOLDER = /(^|\/)(\w+[-_])?(tests?|testing|specs?|e2e)([-_]\w+)?(\/|$)/

const isConftest = (path: string) => posix.basename(path) === 'conftest.py'

export const pytestRunner: TestRunner = {
  locate(reference, paths) {
    const declaresTests = (path: string) =>
      path.endsWith('.py') &&
      namedAsTest(findSettings(reference, upwardFrom(posix.dirname(path).replace(/^\.$/, ''))))(
        path,
      )
    const named = paths.filter(declaresTests)
    // A change to test data is about the tests in its test folder, and one to code about any.
    const around = paths.flatMap((path) => {
      const match = TEST_FOLDER.exec(path)
      if (match) return path.slice(0, match.index + match[0].length)
      return path.endsWith('.py') ? '' : path
    })
    const isNear = (path: string) => !paths.length || around.some((one) => path.startsWith(one))
    if (!named.length && !pythonFiles(reference).filter(isNear).some(declaresTests))
      return undefined
    const isProject = (folder: string) =>
      !TEST_FOLDER.test(posix.basename(folder)) &&
      (MANIFESTS.some((name) => reference.has(inFolder(folder, name))) ||
        findSettings(reference, [folder]) !== undefined)
    return foldersHolding(named.length > 0 ? named : paths).find(isProject) ?? ''
  },

  open(project) {
    const { starter, reference, cwd } = project
    const { settings, args } = settingsOf(project)
    const isTestFile = testFiles(settings, project)
    const isTest = (path: string) => isTestFile(path) || /(^|\/)tests?\//.test(path)
    const sources = sourceFolders(reference, cwd)
    const importFolders = [cwd, ...sources, ...pathsSetting(settings, 'pythonpath')]
    const shadows = shadowing(reference, isTest, importFolders)
    const plugins = localPluginFiles(project, {
      options: [...listSetting(settings, 'addopts'), ...optionWords(args)],
      conftests: pythonFiles(reference).filter(isConftest),
      importFolders,
    })
    const job = {
      cwd,
      importFolders: [cwd, ...sources],
      subprocessFolders: sources,
      packageFolders: packageFolders(reference),
      ownPlugins: ownPlugins(reference),
      hostPlugins: true,
    }
    return {
      tools: [],
      install: installFor(starter, cwd),
      isTestFile,
      ownerOf: (path) =>
        ownerOfSettings(path) ??
        (path === settings?.path || plugins.includes(path) || shadows(path) ? 'author' : 'agent'),
      extraFiles: ({ canary }) => ({ support: pytestFiles({ ...job, canary }) }),
      async run(sandbox, _job, signal) {
        const report = `"$TMPDIR"/${randomUUID()}`
        const script = quote(`${sandbox.support}/${PYTEST_SCRIPT}`)
        const run = `exec 2>&1; python3 ${script} ${report} -q ${args}`
        const exit = await sandbox.exec({ run, maxBytes: OUTPUT_BYTES }, signal)
        const batches = exit.aborted ? [] : await readBatches(sandbox, report)
        // A doctest in a test file is put back like any test.
        for (const result of batches.flat()) result.inSolution &&= !isTest(result.file ?? '')
        return { batches, output: exit.stdout }
      },
    }
  },
}

/** The settings that apply, and the arguments that make pytest find them. */
function settingsOf({ reference, cwd, args }: Project): {
  settings?: PytestSettings
  args: string
} {
  const words = optionWords(args)
  const named = /(?:^| )(?:-c ?|--config-file[ =])(\S+)/.exec(words.join(' '))?.[1]
  if (named) return { settings: settingsAt(reference, inFolder(cwd, named)), args }
  const settings = findSettings(reference, upwardFrom(cwd))
  if (settings) return { settings, args }
  // pytest reads the settings in a test folder only when it is given that folder.
  const inner = findSettings(reference, [inFolder(cwd, 'tests'), inFolder(cwd, 'test')])
  const hasPath = words.some((word) => /^tests?(\/|$)/.test(word))
  const folder = inner && !hasPath ? posix.basename(posix.dirname(inner.path)) : ''
  return { settings: inner, args: `${folder} ${args}`.trim() }
}

function namedAsTest(settings: PytestSettings | undefined): (path: string) => boolean {
  const listed = listSetting(settings, 'python_files')
  const patterns = listed.length > 0 ? listed : ['test_*.py', '*_test.py']
  const matches = picomatch(patterns.map((pattern) => `**/${pattern}`))
  // With a pattern such as `*.py`, pytest looks for tests in the solution too.
  const fitsAny = matches('module.py')
  const usual = /(^|\/)(test_[^/]*|[^/]*_test)\.py$/
  return (path) => matches(path) && (!fitsAny || TEST_FOLDER.test(path) || usual.test(path))
}

function testFiles(settings: PytestSettings | undefined, { args, cwd }: Project) {
  const named = namedAsTest(settings)
  // pytest goes by `testpaths` only in the folder of its settings, and when it is given no path.
  const applies = !args && inFolder(cwd, '.') === posix.dirname(settings?.path ?? '')
  const folders = pathsSetting(settings, 'testpaths')
  const inAny = (some: string[]) => (path: string) =>
    some.some(
      (folder) => !folder || isAtOrBelow(path, folder) || picomatch.isMatch(path, `${folder}/**`),
    )
  const isCollected = applies && folders.length > 0 ? inAny(folders) : () => true
  const inTestFolder = inAny(folders.filter((folder) => TEST_FOLDER.test(posix.basename(folder))))
  return (path: string) =>
    isConftest(path) ||
    inTestFolder(path) ||
    (path.endsWith('.py') && named(path) && isCollected(path))
}
