// Grades with a shell line of the user's that writes JUnit XML or TAP.
import { posix } from 'node:path'
import { staysInside } from '../../base/files/paths.ts'
import { filterTree, hashTree, overlay, type Tree } from '../../base/files/tree.ts'
import { quote } from '../../base/shell.ts'
import type { Sandbox } from '../sandbox/sandbox.ts'
import type { CommandSetting, Task } from '../task/task.ts'
import { authorsFiles } from './authors-files.ts'
import { manifestMerge } from './command-manifest.ts'
import { parseReport } from './formats.ts'
import type { Grader, Report } from './grader.ts'
import { isManifest } from './project/javascript/merge-manifest.ts'
import type { ProjectRunner } from './project/test-runner.ts'
import { type Ownership, restoreAuthorsFiles } from './restore.ts'
import { OUTPUT_BYTES, readReport, runnerFiles } from './runner.ts'
import { hasTestName } from './test-paths.ts'

// Files that common test runners load unasked. We can't tell the user's command to ignore them.
const RUNNER_FILE =
  /^(conftest\.py|\.?pytest\.(ini|toml|py)|tox\.ini|setup\.cfg|pyproject\.toml|(site|user)customize(\.py|\/.*)|_?pytest\/.*|unittest(\.py|\/.*)|\.mocharc\.\w+|(jest|vitest|vite)\.config\.\w+)$/
// Node and Mocha run every script in such a folder.
const SCRIPT_IN_TEST_FOLDER = /(^|\/)(test|__tests__)\/.*\.[cm]?[jt]sx?$/

// It can name the shell that runs a script.
const setsShell = (path: string) => path === '.npmrc'

const isTest = (path: string) => hasTestName(path) || SCRIPT_IN_TEST_FOLDER.test(path)

/** Runs the user's command on the hidden tests in `hidden/`. */
export function commandGrader(setting: CommandSetting, task: Task): Grader {
  const { starter, solution = new Map() } = task
  const authors = authorsFiles(task)
  // One that the solution has is part of the work, and stays as the agent left it.
  const solved = [...solution.keys()].filter((path) => RUNNER_FILE.test(path))
  const restored = (path: string) => RUNNER_FILE.test(path) && !solved.includes(path)
  const writesTests = [...solution.keys()].some(isTest)

  function ownerOf(path: string): Ownership {
    if (restored(path) || (setsShell(path) && !solution.has(path))) return 'author'
    if (isManifest(path)) return manifestMerge(setting, path, starter)
    // The command may run whatever tests it finds, and a report need not name their files.
    const agentsTest = isTest(path) && !authors.has(path) && !path.startsWith('hidden/')
    return agentsTest && !writesTests ? 'author' : 'agent'
  }

  const manifests = filterTree(starter, (path) => isManifest(path) || setsShell(path))
  const { workspace: reportFolder, support } = extraFiles(setting)
  return {
    identity: { restored: hashTree(filterTree(starter, restored)), solved },
    configuration: manifests.size > 0 ? hashTree(manifests) : undefined,
    addsCanary: false,
    check: async () => {},
    contents: ({ workspace }) => ({
      workspace: overlay(restoreAuthorsFiles(workspace, authors, ownerOf), reportFolder),
      support,
    }),
    run: (sandbox, { canary }, signal) => runCommand(setting, sandbox, canary, signal),
  }
}

/** For the tests of a `fix`, which lie among the repository's own. */
export function commandRunner(setting: CommandSetting): ProjectRunner {
  return {
    tools: [],
    install: undefined,
    isTestFile: hasTestName,
    ownerOf(path) {
      if (isManifest(path)) return manifestMerge(setting, path)
      return RUNNER_FILE.test(path) || setsShell(path) ? 'author' : 'agent'
    },
    extraFiles: () => extraFiles(setting),
    run: (sandbox, { canary }, signal) => runCommand(setting, sandbox, canary, signal),
  }
}

function extraFiles({ report }: CommandSetting) {
  const folder = posix.dirname(report)
  const workspace: Tree = new Map(staysInside(folder) ? [[folder, { type: 'folder' }]] : [])
  return { workspace, support: runnerFiles('freeze-assert.cjs') }
}

async function runCommand(
  setting: CommandSetting,
  sandbox: Sandbox,
  canary: string,
  signal: AbortSignal,
): Promise<Report> {
  const report = quote(setting.report)
  const env = {
    PYTHONPATH: sandbox.workspace,
    TRIAL_CANARY: canary,
    NODE_OPTIONS: `--require ${JSON.stringify(`${sandbox.support}/freeze-assert.cjs`)}`,
  }
  // A report that the agent left behind must not be taken for this run's.
  const run = `exec 2>&1; rm -f -- ${report} || exit; ${setting.run}`
  const exit = await sandbox.exec({ run, env, maxBytes: OUTPUT_BYTES }, signal)
  const text = exit.aborted ? null : await readReport(sandbox, report)
  // On the host, each sandbox has another path, and runners put it in names.
  const results = text === null ? null : parseReport(text.replaceAll(`${sandbox.workspace}/`, ''))
  return { batches: results ? [results] : [], output: exit.stdout }
}
