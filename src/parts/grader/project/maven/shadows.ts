// Says which of an agent's files would configure the test framework, or stand in for its classes.
import { posix } from 'node:path'
import { type Tree, textAt } from '../../../../base/files/tree.ts'

const FRAMEWORK_PACKAGES = [
  'junit',
  'org/junit',
  'org/opentest4j',
  'org/testng',
  'org/hamcrest',
  'org/assertj',
  'org/mockito',
  'com/google/common/truth',
  'org/apache/maven/surefire',
]
const FRAMEWORK_SETTINGS =
  /(^|\/)(\.mvn\/.*|mvnw|junit-platform\.properties|META-INF\/services\/org\.(junit|testng|apache\.maven\.surefire)\.[^/]*)$/
const FRAMEWORK_CLASSES = ['Assert', 'Assertions', 'Assume', 'Assumptions', 'TestCase', 'Test']

export const configuresTests = (path: string) => FRAMEWORK_SETTINGS.test(path)

/** The frameworks' packages, as paths, but for any that the author's own code is in. */
export function foreignPackages(reference: Tree, isTest: (path: string) => boolean): string[] {
  const sources = [...reference.keys()].filter((path) => !isTest(path))
  return FRAMEWORK_PACKAGES.filter((name) => !sources.some((path) => isInPackage(path, name)))
}

export const isInPackage = (path: string, name: string) =>
  new RegExp(`(^|/)(java|kotlin|groovy|scala|resources|src)/${name}/`).test(path)

/** A class in a test's own package wins over one that the test imports with `*`. */
export function wildcardShadows(reference: Tree, tests: string[]): (path: string) => boolean {
  const sources = tests.filter((path) => path.endsWith('.java'))
  const folderOf = (name = '') => name.replaceAll('.', '/')
  const shadows = sources.flatMap((test) => {
    const text = textAt(reference, test) ?? ''
    const own = folderOf(/^\s*package\s+([\w.]+)/m.exec(text)?.[1])
    const words = new Set(text.match(/\w+/g))
    return [...text.matchAll(/^\s*import\s+([\w.]+)\.\*/gm)]
      .map(([, name]) => folderOf(name))
      .flatMap((imported) =>
        FRAMEWORK_PACKAGES.some((name) => `${imported}/`.startsWith(`${name}/`))
          ? FRAMEWORK_CLASSES
          : sources
              .filter((path) => posix.dirname(path).endsWith(`/${imported}`))
              .map((path) => posix.basename(path, '.java')),
      )
      .filter((name) => words.has(name))
      .map((name) => posix.join('/', own, `${name}.java`))
  })
  const endings = [...new Set(shadows)]
  return (path) => !reference.has(path) && endings.some((ending) => path.endsWith(ending))
}
