import type { Grader } from './grader.ts'
import { runnerFiles, runRunner } from './runner.ts'

const TEST_FILE = /^hidden\/(?!(.*\/)?node_modules\/).*\.test\.[cm]?[jt]s$/

export function nodeGrader(): Grader {
  const support = runnerFiles(
    'run-node.mjs',
    'node-file.mjs',
    'node-reporter.mjs',
    'freeze-assert.cjs',
  )
  return {
    addsCanary: true,
    // Every sandbox has been seen to run Node.
    check: async () => {},
    contents: ({ workspace }) => ({ workspace, support, readOnly: ['hidden'] }),
    run(sandbox, { workspace, canary }, signal) {
      const files = [...workspace.keys()].filter((path) => TEST_FILE.test(path)).sort()
      return runRunner(sandbox, ['node', 'run-node.mjs', canary, ...files], signal)
    },
  }
}
