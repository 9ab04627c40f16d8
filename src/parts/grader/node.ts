import type { Tree } from '../../base/files/tree.ts'
import type { Task } from '../task/task.ts'
import type { Grader } from './grader.ts'
import { hiddenScripts } from './hidden-scripts.ts'
import { supportFiles } from './project/javascript/support.ts'
import { runRunner } from './runner.ts'

const TEST_FILE = /^hidden\/(?!(.*\/)?node_modules\/).*\.test\.[cm]?[jt]s$/

export function nodeGrader(task: Task, hidden: Tree): Grader {
  const { configuration, job, restore } = hiddenScripts(task, hidden)
  return {
    configuration,
    addsCanary: true,
    // Every sandbox has been seen to run Node.
    check: async () => {},
    contents: ({ workspace, canary }) => ({
      workspace: restore(workspace),
      support: supportFiles({ ...job, canary }),
      readOnly: ['hidden'],
    }),
    run(sandbox, { workspace }, signal) {
      const files = [...workspace.keys()].filter((path) => TEST_FILE.test(path)).sort()
      return runRunner(sandbox, ['node', 'javascript/hidden-node.mjs', ...files], signal)
    },
  }
}
