// The shell lines that call Maven, and the setup that fetches all that an offline `mvn test` needs.
import { posix } from 'node:path'
import { type Tree, textAt } from '../../../../base/files/tree.ts'
import { quote } from '../../../../base/shell.ts'
import type { FileMerge } from '../../restore.ts'
import { inFolder } from '../folders.ts'
import type { Project } from '../test-runner.ts'
import { classFile } from './class-file.ts'
import { type MavenModule, modulesIn, reactorOf } from './modules.ts'

const WRAPPED = '"$HOME"/.m2/wrapper'

export const pathWords = (paths: string[]) => paths.map((path) => quote(`./${path}`)).join(' ')

const hasWrapper = (tree: Tree, root: string) =>
  ['mvnw', '.mvn/wrapper/maven-wrapper.properties'].every((name) => tree.has(inFolder(root, name)))

/** A subshell that runs Maven on the module in `cwd`, and on those that it depends on. */
export function maven({ starter, cwd }: Project, modules: MavenModule[], words: string[]): string {
  const root = reactorOf(modules, cwd)
  const program = hasWrapper(starter, root)
    ? `$([ -d ${WRAPPED} ] && echo sh ./mvnw || echo mvn)`
    : 'mvn'
  const only = root === cwd ? [] : ['-pl', quote(posix.relative(root, cwd)), '-am']
  const line = [program, '-B', ...only, ...words].filter(Boolean).join(' ')
  return `(cd ${pathWords([root])} && ${line})`
}

/**
 * Surefire fetches its provider only once it has a test class to run, so `dependency:go-offline`
 * misses it. An empty class makes it do so without running any test.
 */
export function installLine(project: Project, tested: MavenModule[], merge: FileMerge): string {
  const { starter, reference, cwd, args } = project
  const modules = modulesIn(starter)
  const root = reactorOf(modules, cwd)
  const folders = tested
    .filter(({ folder }) => modules.some((module) => module.folder === folder))
    .map(({ testClasses }) => `${testClasses}/trials`)
  const bytes = classFile('trials.Empty').toString('base64')
  const fetch = [
    `for folder in ${pathWords(folders)}; do mkdir -p "$folder" && echo ${bytes} | base64 -d > "$folder/Empty.class"; done`,
    maven(project, modules, [
      '-q test',
      args,
      '-Dtest=Empty -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false',
      '-Dmaven.test.failure.ignore=true -Dmaven.compiler.failOnError=false',
    ]),
  ].join(' && ')

  // The hidden tests may need another library or provider, so the poms that are graded fetch too.
  const swaps = modules.flatMap(({ folder }, index) => {
    const path = inFolder(folder, 'pom.xml')
    const own = textAt(starter, path)
    const graded = reference.has(path) ? merge(textAt(reference, path), own) : own
    if (graded === undefined || graded === own) return []
    const [pom, kept] = [pathWords([path]), `"$TMPDIR"/pom-${index}`]
    return {
      into: `cp -p ${pom} ${kept} && printf %s ${quote(graded)} > ${pom}`,
      back: `cp -p ${kept} ${pom}`,
    }
  })
  // What fails here fails again when the reference is graded, where the error names the cause.
  const fetchGraded = [
    ...swaps.map(({ into }) => into),
    `{ ${fetch} || true; }`,
    ...swaps.map(({ back }) => back),
  ]
  const wrapper = `{ (cd ${pathWords([root])} && sh ./mvnw -v) || rm -rf ${WRAPPED}; }`
  return [
    ...(hasWrapper(starter, root) ? [wrapper] : []),
    fetch,
    ...(swaps.length > 0 ? fetchGraded : []),
    maven(project, modules, ['-q clean']),
  ].join(' && ')
}
