// Finds the package whose tests a change belongs to, and the framework that runs them.
import { posix } from 'node:path'
import { isAtOrBelow, type Tree } from '../../../../base/files/tree.ts'
import { foldersHolding, inFolder, upwardFrom } from '../folders.ts'
import { FRAMEWORK_NAMES, FRAMEWORKS, type FrameworkName } from './frameworks.ts'
import { importsOf, isScript } from './imports.ts'
import { dependenciesIn, manifestIn, workspacesOf } from './manifest.ts'
import { commandsOf, type ScriptCommand } from './scripts.ts'
import { startsFramework, testCommands } from './steps.ts'

type Sign = (name: FrameworkName, tree: Tree, folder: string) => boolean

const inTestScript: Sign = (name, tree, folder) =>
  commandsOf(tree, folder, 'npm test').some((command) => startsFramework(name, tree, command))

const inAnyScript: Sign = (name, tree, folder) => testCommands(name, tree, folder).length > 0

const isConfigured: Sign = (name, tree, folder) =>
  manifestIn(tree, folder)?.[name] instanceof Object ||
  [...tree.keys()].some((path) => {
    const file = posix.basename(path)
    return FRAMEWORKS[name].config?.test(file) && path === inFolder(folder, file)
  })

const isDependency: Sign = (name, tree, folder) =>
  dependenciesIn(tree, folder).includes(FRAMEWORKS[name].dependency ?? '')

export function locate(name: FrameworkName, tree: Tree, paths: string[]): string | undefined {
  const imports = paths.filter(isScript).flatMap((path) => importsOf(tree, path))
  const imported = FRAMEWORK_NAMES.filter((one) => imports.includes(FRAMEWORKS[one].module ?? ''))
  // Tests of other frameworks may take only `mock` from node:test.
  const isTelling = imported.some((one) => one !== 'node')
  const names = isTelling ? imported : FRAMEWORK_NAMES
  // A fixture may be a package too.
  const folders = foldersHolding(paths).filter(
    (folder) => !/(^|\/)(fixtures|__\w+__)(\/|$)/.test(folder),
  )
  const packages = folders.filter((folder) => !folder || manifestIn(tree, folder))
  const inWorkspaces: Sign = (one, _, folder) =>
    workspacesOf(tree, folder).some(
      (member) =>
        (paths.length === 0 || paths.some((path) => isAtOrBelow(path, member))) &&
        inAnyScript(one, tree, member),
    )
  const isImported: Sign = (one) => imported.includes(one)

  for (const signs of [
    [inTestScript, inAnyScript, isConfigured, inWorkspaces],
    [isDependency],
    [isImported],
  ]) {
    for (const folder of packages) {
      for (const shows of signs) {
        const shown = names.filter((one) => shows(one, tree, folder))
        const told = shown.filter((one) => imported.includes(one))
        const found = told.length > 0 ? told : shown
        if (found.length > 0) return found.includes(name) ? folder : undefined
      }
    }
  }
  return undefined
}

/** What runs the tests of `cwd`: its script, else those of its workspaces, else the bare runner. */
export function commandsIn(name: FrameworkName, tree: Tree, cwd: string): ScriptCommand[] {
  const own = testCommands(name, tree, cwd)
  if (own.length > 0) return own
  const members = isConfigured(name, tree, cwd) ? [] : workspacesOf(tree, cwd)
  const theirs = members.flatMap((member) => testCommands(name, tree, member))
  return theirs.length > 0 ? theirs : commandsOf(tree, cwd, FRAMEWORKS[name].command)
}

/** The folders whose settings a run in `cwd` may read. */
export function foldersAround(tree: Tree, cwd: string): string[] {
  return [...upwardFrom(cwd), ...workspacesOf(tree, cwd)]
}
