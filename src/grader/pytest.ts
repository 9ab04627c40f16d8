import { SetupError } from '../errors.ts'
import { overlay, treeOf } from '../files/tree.ts'
import { probe } from '../sandbox/probe.ts'
import type { Grader } from './grader.ts'
import { runnerFiles, runRunner } from './runner.ts'

export function pytestGrader(): Grader {
  const support = overlay(runnerFiles('run_pytest.py'), treeOf({ 'pytest.ini': '[pytest]\n' }))
  return {
    addsCanary: true,
    async check(sandboxes) {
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
    },
    contents: ({ workspace }) => ({ workspace, support, readOnly: ['hidden'] }),
    run: (sandbox, { canary }, signal) =>
      runRunner(sandbox, ['python3', 'run_pytest.py', canary], signal),
  }
}
