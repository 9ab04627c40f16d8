// Finds a repository's Maven modules, and the folders that each keeps its tests and output in.
import { posix } from 'node:path'
import { isInstalled } from '../../../../base/files/installed.ts'
import { staysInside } from '../../../../base/files/paths.ts'
import { isAtOrBelow, type Tree, textAt } from '../../../../base/files/tree.ts'
import { inFolder, upwardFrom } from '../folders.ts'
import { descendants, type Element, elementsAt, parseXml, textOf } from './xml.ts'

/** Paths start at the repository's root. */
export interface MavenModule {
  folder: string
  /** The whole document. Undefined where it is not XML. */
  pom: Element | undefined
  testFolders: string[]
  sourceFolder: string
  buildFolder: string
  classes: string
  testClasses: string
  /** Fills in the properties that the repository defines. */
  resolve(text: string): string
}

const MAX_NESTED_PROPERTIES = 8

/** A pom.xml among a module's sources or output is data, such as a fixture. */
export const isPom = (path: string) =>
  posix.basename(path) === 'pom.xml' &&
  !isInstalled(path) &&
  !/(^|\/)(src\/(main|test|it)|target)\//.test(path)

export const isSource = (path: string) => /\.(java|kt|groovy|scala)$/.test(path)

const normal = (path: string) => posix.normalize(path).replace(/^\.\/?$|\/$/, '')

/** Innermost first. */
export function modulesIn(tree: Tree): MavenModule[] {
  const poms = new Map(
    [...tree.keys()]
      .filter((path) => isPom(path) && textAt(tree, path) !== undefined)
      .map((path) => [normal(posix.dirname(path)), parseXml(textAt(tree, path))]),
  )
  function lineage(folder: string, seen: string[] = []): Element[] {
    const [project] = elementsAt(poms.get(folder), 'project')
    if (!project || seen.includes(folder)) return []
    if (elementsAt(project, 'parent').length === 0) return [project]
    const path = inFolder(folder, textOf(project, 'parent', 'relativePath') || '..')
    return [project, ...lineage(normal(path.replace(/pom\.xml$/, '')), [...seen, folder])]
  }
  return [...poms]
    .map(([folder, pom]) => moduleOf(folder, pom, lineage(folder)))
    .sort((a, b) => b.folder.length - a.folder.length || (a.folder < b.folder ? -1 : 1))
}

/** `lineage` is the module's `project` element, and then those of its parents. */
function moduleOf(folder: string, pom: Element | undefined, lineage: Element[]): MavenModule {
  const inherited = (...tags: string[]) => lineage.map((one) => textOf(one, ...tags)).find(Boolean)
  const build = inherited('build', 'directory') ?? 'target'
  const own: Record<string, string> = { basedir: '.', 'build.directory': build }
  function resolve(text: string, depth = 0): string {
    return text.replace(/\$\{(.+?)\}/g, (whole, name: string) => {
      const value = own[name.replace(/^project\./, '')] ?? inherited('properties', name)
      return value && depth < MAX_NESTED_PROPERTIES ? resolve(value, depth + 1) : whole
    })
  }
  function pathOf(text: string | undefined): string | undefined {
    const written = resolve(text ?? '')
    const path = normal(inFolder(folder, written))
    return written && !/^\/|\$/.test(written) && staysInside(path) ? path : undefined
  }
  // These are emptied before the tests run, so none may hold the module itself.
  function output(text: string | undefined, usual: string): string {
    const path = pathOf(text)
    return path && !isAtOrBelow(folder, path) ? path : usual
  }
  const buildFolder = output(build, inFolder(folder, 'target'))
  const testResources = lineage
    .flatMap((one) => elementsAt(one, 'build', 'testResources', 'testResource'))
    .map((resource) => pathOf(textOf(resource, 'directory')))
    // Tests may also read a folder that is not theirs, such as the main resources.
    .filter((path) => /test/i.test(posix.relative(folder, path ?? folder)))
  const testFolders = [
    inFolder(folder, 'src/test'),
    pathOf(inherited('build', 'testSourceDirectory')),
    ...testResources,
  ]
  return {
    folder,
    pom,
    testFolders: testFolders.flatMap((path) => path || []),
    sourceFolder: pathOf(inherited('build', 'sourceDirectory')) ?? inFolder(folder, 'src/main'),
    buildFolder,
    classes: output(inherited('build', 'outputDirectory'), `${buildFolder}/classes`),
    testClasses: output(inherited('build', 'testOutputDirectory'), `${buildFolder}/test-classes`),
    resolve,
  }
}

export const moduleHolding = (modules: MavenModule[], path: string) =>
  modules.find(({ folder }) => !folder || isAtOrBelow(path, folder))

export function isTestOf({ testFolders, sourceFolder }: MavenModule, path: string): boolean {
  const isNamedAsTest = /(^|\/)(Test\w*|\w*(Tests?|TestCase))\.\w+$/.test(path)
  return testFolders.some((folder) => {
    if (!isAtOrBelow(path, folder)) return false
    const isSource = isAtOrBelow(sourceFolder, folder) && isAtOrBelow(path, sourceFolder)
    return !isSource || (folder === sourceFolder && isNamedAsTest)
  })
}

/** The outermost folder whose build includes the module in `folder`. */
export function reactorOf(modules: MavenModule[], folder: string): string {
  const lists = (outer: MavenModule) =>
    descendants(outer.pom)
      .filter(({ tag }) => tag === 'modules')
      .flatMap((list) => elementsAt(list, 'module'))
      .some(
        (one) => normal(inFolder(outer.folder, textOf(one).replace(/pom\.xml$/, ''))) === folder,
      )
  const above = upwardFrom(folder).slice(1)
  const outer = modules.find((module) => above.includes(module.folder) && lists(module))
  return outer ? reactorOf(modules, outer.folder) : folder
}
