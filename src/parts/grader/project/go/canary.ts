// Writes the file that ends each package's tests with a canary.
import { packageFile } from '../../../../base/files/package.ts'
import { type Tree, treeOf } from '../../../../base/files/tree.ts'
import { inFolder } from '../folders.ts'
import { type GoModule, testFolders } from './layout.ts'

/** Is in the names of the canary and of the two functions that run it, which pass. */
export const markOf = (canary: string) => canary.replace('test_', 'z')

export function canaryFiles(modules: GoModule[], canary: string): Tree {
  const template = packageFile('runners/go-canary.go.txt')
    .toString()
    .replaceAll('CANARY', canary)
    .replaceAll('MARK', markOf(canary))
  const files = modules.flatMap((module) =>
    testFolders(module, '').map((folder) => [
      // Go runs examples in the order of their files' names.
      inFolder(folder, `zzzz${markOf(canary)}_test.go`),
      template.replace('PACKAGE', packageNameIn(module, folder)),
    ]),
  )
  return treeOf(Object.fromEntries(files))
}

function packageNameIn({ files }: GoModule, folder: string): string {
  const inside = files.filter((file) => file.folder === folder)
  const { packageName = '', isTest } = inside.find((file) => !file.constrained) ?? inside[0] ?? {}
  return isTest ? packageName.replace(/_test$/, '') : packageName
}
