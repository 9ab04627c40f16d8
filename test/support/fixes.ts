import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Backends } from '../../src/engine/prepare/backends.ts'
import { Environments } from '../../src/engine/prepare/environments.ts'
import { resolveSettings } from '../../src/engine/settings.ts'
import { calibrate } from '../../src/parts/grader/calibrate.ts'
import { grade } from '../../src/parts/grader/grade.ts'
import { hiddenTestsOf } from '../../src/parts/grader/hidden-tests.ts'
import { removeAtExit } from '../../src/parts/sandbox/scratch.ts'
import { loadTask } from '../../src/parts/task/load.ts'
import { writeFiles } from './folders.ts'
import { commit } from './git.ts'
import { NO_ENGINE } from './project.ts'

const signal = new AbortController().signal
const REGISTRY_SETTINGS = /proxy$|registry|index_url$|cert|ca_bundle$|^(PATH|HOME|RUSTUP_HOME)$/i

/** What a run needs of this machine's variables to find its tools and install packages. */
export const installingEnv = () => ({
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => REGISTRY_SETTINGS.test(name)),
  ),
  ...NO_ENGINE,
})

/** Writes `repo`, with two commits, and `tasks/fix`, the second of them. In `after`, null deletes. */
export function writeFix(root, { before, after, yaml = '' }) {
  const repo = join(root, 'repo')
  writeFiles(repo, before)
  commit(repo)
  const changes = Object.entries(after)
  for (const [path] of changes.filter(([, text]) => text === null)) rmSync(join(repo, path))
  const id = commit(repo, Object.fromEntries(changes.filter(([, text]) => text !== null)))
  writeFiles(root, {
    'tasks/fix/spec.md': 'Fix it.\n',
    'tasks/fix/task.yaml': `fix: { git: repo, commit: "${id}" }\n${yaml}`,
  })
  return root
}

/**
 * Loads, sets up and calibrates a task that is one commit. It outlasts its test, so that a file's
 * tests can share it. `work` runs a shell line as the agent, and grades what that leaves.
 */
export async function fixTask(_context, { sandbox = 'local', repeats = 1, ...fix }) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'trials-test-')))
  removeAtExit(root)
  writeFix(root, fix)
  const env = installingEnv()
  const settings = resolveSettings(root, { sandbox }, env)
  const context = { root, env, signal, onWork() {} }
  const loaded = await loadTask(join(root, 'tasks/fix'), context)
  const stages = new Environments(context, settings, new Backends(context, settings))
  const { setupLayer, gradingSandboxes, plainSandboxes } = await stages.forGrading(loaded)
  const tests = await hiddenTestsOf(setupLayer.task, loaded.grading, gradingSandboxes)
  const expectation = await calibrate(setupLayer.task, tests, signal, { least: repeats })

  async function work(run) {
    const place = await plainSandboxes.create({ workspace: setupLayer.task.starter })
    try {
      const { stdout, stderr } = await place.exec({ run })
      const workspace = await place.copyOut()
      return { ...(await grade(tests, expectation, { workspace }, signal)), said: stdout + stderr }
    } finally {
      await place.close()
    }
  }
  return { loaded, expectation, work }
}
