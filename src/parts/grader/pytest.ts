// Runs the tests of hidden/ with pytest, under the author's settings.
import { posix } from 'node:path'
import { SetupError } from '../../base/errors.ts'
import {
  filterTree,
  isAtOrBelow,
  overlay,
  replaceFolder,
  textAt,
  treeOf,
} from '../../base/files/tree.ts'
import { hashData } from '../../base/hash.ts'
import { probe } from '../sandbox/probe.ts'
import type { SandboxProvider } from '../sandbox/sandbox.ts'
import type { Task } from '../task/task.ts'
import { authorsFiles } from './authors-files.ts'
import type { Grader } from './grader.ts'
import { PYTEST_SCRIPT, pytestFiles } from './project/python/job.ts'
import { packageFolders, sourceFolders } from './project/python/layout.ts'
import { localPluginFiles, ownPlugins, shadowing } from './project/python/modules.ts'
import { findSettings, listSetting, pathsSetting } from './project/python/settings.ts'
import { restoreAuthorsFiles } from './restore.ts'
import { runRunner } from './runner.ts'

const CONFTEST = 'conftest.py'
const NO_SETTINGS = { path: 'pytest.ini', text: '[pytest]\n' }

const isHidden = (path: string) => isAtOrBelow(path, 'hidden')

export function pytestGrader(task: Task): Grader {
  const authors = replaceFolder(authorsFiles(task), 'hidden', task.grading?.hidden ?? new Map())
  const settings = findSettings(authors, ['hidden', ''])
  const { path, text } = settings ?? NO_SETTINGS
  const conftest = textAt(authors, CONFTEST)
  const sources = ['', ...sourceFolders(authors, '')]
  const importFolders = [...sources, ...pathsSetting(settings, 'pythonpath')]
  const shadows = shadowing(authors, isHidden, importFolders)
  const plugins = localPluginFiles(
    { starter: overlay(task.setupFiles ?? new Map(), task.starter), reference: authors },
    {
      options: listSetting(settings, 'addopts'),
      conftests: [CONFTEST, `hidden/${CONFTEST}`],
      importFolders,
    },
  ).filter((file) => !isHidden(file))
  const restored = conftest === undefined ? plugins : [CONFTEST, ...plugins]
  const job = {
    cwd: '',
    importFolders: sources,
    subprocessFolders: sources,
    packageFolders: packageFolders(authors),
    ownPlugins: ownPlugins(authors),
    // The settings may count on a plugin. Without any, the machine's plugins must not decide.
    hostPlugins: settings !== undefined,
    hidden: { settings: path },
  }
  return {
    configuration: hashData([job, text, restored.map((file) => textAt(authors, file))]),
    addsCanary: true,
    check: requirePytest,
    contents({ workspace, canary }) {
      // A conftest.py that is not the author's is never loaded, and tests may look at it.
      const visible = filterTree(
        workspace,
        (file) => file === CONFTEST || isHidden(file) || !shadows(file),
      )
      const files = treeOf({
        [`python/settings/${posix.basename(path)}`]: text,
        ...(conftest !== undefined &&
          conftest !== textAt(task.starter, CONFTEST) &&
          task.solution?.has(CONFTEST) && {
            'python/agents-conftest': textAt(workspace, CONFTEST) ?? '',
          }),
      })
      return {
        workspace: restoreAuthorsFiles(visible, authors, (file) =>
          restored.includes(file) ? 'author' : 'agent',
        ),
        support: overlay(pytestFiles({ ...job, canary }), files),
        readOnly: ['hidden'],
      }
    },
    run(sandbox, _job, signal) {
      const conftests = conftest === undefined ? `${sandbox.workspace}/hidden` : sandbox.workspace
      const args = ['hidden', '--rootdir', sandbox.workspace, '--confcutdir', conftests, '-q']
      return runRunner(sandbox, ['python3', PYTEST_SCRIPT, ...args], signal)
    },
  }
}

async function requirePytest(sandboxes: SandboxProvider): Promise<void> {
  if (!sandboxes.python) {
    throw new SetupError(
      'its hidden tests need Python, and there is no python3 on PATH. Install Python 3, then run: python3 -m pip install pytest',
    )
  }
  const run = `python3 -c 'import importlib.util as u; exit(not u.find_spec("pytest"))'`
  const exit = await probe(sandboxes, run)
  if (exit.code !== 0) {
    throw new SetupError(
      `its hidden tests need pytest, which ${sandboxes.python} lacks. Install it with: python3 -m pip install pytest`,
    )
  }
}
