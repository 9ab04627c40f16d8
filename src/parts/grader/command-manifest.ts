// Keeps the agent's package.json from deciding what a command such as `npm test` reports.
import { posix } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { type Tree, treeOf } from '../../base/files/tree.ts'
import type { CommandSetting } from '../task/task.ts'
import { FRAMEWORK_NAMES } from './project/javascript/frameworks.ts'
import { manifestIn } from './project/javascript/manifest.ts'
import { mergeManifest } from './project/javascript/merge-manifest.ts'
import { commandsOf } from './project/javascript/scripts.ts'
import { startsFramework } from './project/javascript/steps.ts'
import type { FileMerge } from './restore.ts'

const TEST_SCRIPT = /^(pre|post)?test($|[:_-])/

/**
 * The merge for the package.json at `path`, which gives the author's version of the test scripts
 * and runner that the command reaches. What differs from the `starter` is a part of the work.
 */
export function manifestMerge(setting: CommandSetting, path: string, starter?: Tree): FileMerge {
  const folder = posix.dirname(path).replace(/^\.$/, '')
  return (authors, agents) => {
    const tree = treeOf({ [path]: authors ?? '' })
    const commands = commandsOf(tree, '', setting.run).filter((one) => one.folder === folder)
    const runners = FRAMEWORK_NAMES.filter((name) =>
      commands.some((command) => startsFramework(name, tree, command)),
    )
    // A build script stays the agent's, even where the test script calls it.
    const called = commands.flatMap((command) => {
      const reports =
        command.line.includes(posix.basename(setting.report)) ||
        runners.some((name) => startsFramework(name, tree, command))
      return command.scripts.filter((script) => reports || TEST_SCRIPT.test(script))
    })
    if (authors === undefined || called.length + runners.length === 0) return agents

    const [before, after] = [starter ?? tree, tree].map((files) => manifestIn(files, folder))
    return mergeManifest({
      keys: runners.filter((key) => isDeepStrictEqual(before?.[key], after?.[key])),
      isScript: (script) =>
        [script, script.replace(/^(pre|post)/, '')].some((one) => called.includes(one)) &&
        before?.scripts[script] === after?.scripts[script],
    })(authors, agents)
  }
}
