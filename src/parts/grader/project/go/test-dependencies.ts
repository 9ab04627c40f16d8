// Tells the modules and packages that only tests need from those that the solution is made of.
import { isAtOrBelow, type Tree, textAt } from '../../../../base/files/tree.ts'
import { inFolder } from '../folders.ts'
import type { Project } from '../test-runner.ts'
import { type GoModule, importPathOf, type SourceFile } from './layout.ts'
import { directivesNamed, requirementsOf } from './mod-file.ts'

/** These judge results even where the code imports them too, or only another library does. */
const ASSERTION_LIBRARY =
  /^(github\.com\/(stretchr\/testify|google\/go-cmp|onsi\/g(inkgo|omega)|frankban\/quicktest|matryer\/is|smartystreets\/\w+|golang\/mock)|go\.uber\.org\/(mock|goleak)|gotest\.tools|gopkg\.in\/check\.v1)(\/v\d+)?$/
const HELPER_FOLDER = /(^|\/)(internal\/|test_?(util|helper)s?(\/|$))/

export const requirementsAt = (tree: Tree, { folder }: GoModule) =>
  requirementsOf(textAt(tree, inFolder(folder, 'go.mod')))

/** The files of private packages that use `testing`, and that nothing but tests imports. */
export function helperFiles(modules: GoModule[]): Set<string> {
  const files = modules.flatMap((module) => module.files)
  const helpers = modules.flatMap((module) => {
    const code = module.files.filter(({ isTest }) => !isTest)
    const candidates = code.filter(
      ({ folder, imports }) => HELPER_FOLDER.test(folder) && imports.includes('testing'),
    )
    return candidates.flatMap(({ folder }) => {
      const path = importPathOf(module, folder)
      const users = files.filter((file) => file.folder !== folder && file.imports.includes(path))
      const isHelper = users.length > 0 && users.every(({ isTest }) => isTest)
      return isHelper ? code.filter((file) => file.folder === folder) : []
    })
  })
  return new Set(helpers.map(({ path }) => path))
}

/** The modules that tests judge with, whose source is therefore the author's choice. */
export function testModules({ starter, reference }: Project, modules: GoModule[]): Set<string> {
  const isTestCode = (file: SourceFile) => file.isTest || file.imports.includes('testing')
  const found = modules.flatMap((module) => {
    const [before, after] = [requirementsAt(starter, module), requirementsAt(reference, module)]
    const required = [...after.keys()].filter((path) => !modules.some((own) => own.path === path))
    const usedBy = (files: SourceFile[]) =>
      new Set(files.flatMap(({ imports }) => imports.map((path) => providerOf(path, required))))
    const byTests = usedBy(module.files.filter(isTestCode))
    const byCode = usedBy(module.files.filter((file) => !isTestCode(file)))
    const isChanged = (path: string) => before.get(path) !== after.get(path)
    const direct = required.filter(
      (path) => ASSERTION_LIBRARY.test(path) || (byTests.has(path) && !byCode.has(path)),
    )
    const areNew = direct.some(isChanged)
    // A new library brings requirements of its own.
    const brought = required.filter((path) => areNew && isChanged(path) && !byCode.has(path))
    return [...direct, ...brought]
  })
  return new Set(found)
}

/** The module with the longest path that holds the package. */
export const providerOf = (imported: string, modules: string[]) =>
  modules.filter((path) => isAtOrBelow(imported, path)).sort((a, b) => b.length - a.length)[0]

/** What the reference requires and the starter doesn't, of what can be downloaded. */
export function addedRequirements({ starter, reference }: Project, module: GoModule) {
  const before = requirementsAt(starter, module)
  const text = textAt(reference, inFolder(module.folder, 'go.mod'))
  const replaced = directivesNamed(text, 'replace').map(({ words }) => words[0])
  return [...requirementsOf(text)].filter(
    ([path, version]) => before.get(path) !== version && !replaced.includes(path),
  )
}
