// The shell lines that call Maven, and the setup that fetches all that an offline `mvn test` needs.
import { posix } from 'node:path'
import type { Tree } from '../../../files/tree.ts'
import { quote } from '../../../shell.ts'
import { inFolder } from '../folders.ts'
import type { Project } from '../test-runner.ts'
import { classFile } from './class-file.ts'
import { type Module, modulesIn, reactorOf } from './modules.ts'
import { elementsAt, textOf } from './xml.ts'

const EMPTY_CLASS = 'trials.Empty'
const WRAPPED = '"$HOME"/.m2/wrapper'

export const pathWords = (paths: string[]) => paths.map((path) => quote(`./${path}`)).join(' ')

const hasWrapper = (tree: Tree, root: string) =>
  ['mvnw', '.mvn/wrapper/maven-wrapper.properties'].every((name) => tree.has(inFolder(root, name)))

/** A subshell that runs Maven on the module in `cwd`, and on those that it depends on. */
export function maven({ starter, cwd }: Project, modules: Module[], words: string[]): string {
  const root = reactorOf(modules, cwd)
  const program = hasWrapper(starter, root)
    ? `$([ -d ${WRAPPED} ] && echo sh ./mvnw || echo mvn)`
    : 'mvn'
  const only = root === cwd ? [] : ['-pl', quote(posix.relative(root, cwd)), '-am']
  // Java takes the home folder from the user's account, and not from HOME.
  const home = 'MAVEN_OPTS="-Duser.home=$HOME $MAVEN_OPTS"'
  const line = [home, program, '-B', ...only, ...words].filter(Boolean).join(' ')
  return `(cd ${pathWords([root])} && ${line})`
}

/**
 * Surefire fetches its provider only once it has a test class to run, so `dependency:go-offline`
 * misses it. An empty class makes it do so without running any test.
 */
export function installLine(project: Project, tested: Module[]): string {
  const { starter, cwd, args } = project
  const modules = modulesIn(starter)
  const root = reactorOf(modules, cwd)
  const run = (...words: string[]) => maven(project, modules, ['-q', ...words])
  const folders = tested
    .filter(({ folder }) => modules.some((module) => module.folder === folder))
    .map(({ testClasses }) => `${testClasses}/trials`)
  const bytes = classFile(EMPTY_CLASS).toString('base64')
  const wrapper = `{ (cd ${pathWords([root])} && MAVEN_OPTS="-Duser.home=$HOME" sh ./mvnw -v) || rm -rf ${WRAPPED}; }`
  return [
    ...(hasWrapper(starter, root) ? [wrapper] : []),
    `for folder in ${pathWords(folders)}; do mkdir -p "$folder" && echo ${bytes} | base64 -d > "$folder/Empty.class"; done`,
    run(
      'test',
      args,
      `-Dtest=${EMPTY_CLASS.replace(/.*\./, '')} -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false`,
      '-Dmaven.test.failure.ignore=true -Dmaven.compiler.failOnError=false',
    ),
    ...newTestDependencies(modules, tested).map((id) =>
      run('-N dependency:get', quote(`-Dartifact=${id}`)),
    ),
    run('clean'),
  ].join(' && ')
}

/** The libraries that only the hidden tests use, where the repository gives their versions. */
function newTestDependencies(before: Module[], after: Module[]): string[] {
  const idsIn = (modules: Module[]) =>
    modules.flatMap(({ pom, resolve }) =>
      elementsAt(pom, 'project', 'dependencies', 'dependency')
        .filter((one) => textOf(one, 'scope') === 'test')
        .map((one) => ['groupId', 'artifactId', 'version'].map((tag) => textOf(one, tag)).join(':'))
        .map((id) => resolve(id)),
    )
  const known = new Set(idsIn(before))
  return [...new Set(idsIn(after))].filter((id) => !known.has(id) && !/\$|:$|SNAPSHOT/.test(id))
}
