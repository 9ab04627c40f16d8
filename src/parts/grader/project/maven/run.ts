// Runs `mvn test` from clean output folders, and reads what Surefire reported.
import { randomUUID } from 'node:crypto'
import { quote } from '../../../../base/shell.ts'
import type { Sandbox } from '../../../sandbox/sandbox.ts'
import type { ProcessResults, Report } from '../../grader.ts'
import { OUTPUT_BYTES, readReport } from '../../runner.ts'
import type { Project, ProjectJob } from '../test-runner.ts'
import { maven, pathWords } from './command.ts'
import { buildErrors, readableLog } from './log.ts'
import { type MavenModule, modulesIn } from './modules.ts'
import { batchesOf, rewrittenReports, type SurefireReport } from './reports.ts'
import { admitCanary, canaryClass, reportSuffix, surefireOptions } from './surefire.ts'

export const CANARY_FILE = 'canary.class'
const LOG_BYTES = 16 * 2 ** 20

/** What is known of a project before any agent has worked on it. */
export interface MavenProject extends Project {
  /** The author's modules that have tests. */
  tested: MavenModule[]
  tests: string[]
  /** The packages, as paths, in which the project must have no class. */
  foreign: string[]
}

export async function runMaven(
  project: MavenProject,
  sandbox: Sandbox,
  { workspace, canary }: ProjectJob,
  signal: AbortSignal,
): Promise<Report> {
  const modules = modulesIn(workspace)
  const { args } = admitCanary(modules, project.args, canary)
  const outputs = modules.flatMap((one) => [one.buildFolder, one.classes, one.testClasses])
  const folders = project.tested.map(({ testClasses }) => `${testClasses}/trials`)
  const copy = `"$folder"/${canaryClass(canary).replace(/.*\./, '')}.class`
  const run = [
    'exec 2>&1',
    // Maven goes by modification times, and keeps the classes and resources of deleted files.
    `rm -rf ${pathWords(outputs)} || exit`,
    `for folder in ${pathWords(folders)}; do mkdir -p "$folder" && cp ${quote(`${sandbox.support}/${CANARY_FILE}`)} ${copy}; done`,
    maven(project, modules, ['--offline --fail-at-end test', args, ...surefireOptions(canary)]),
  ].join('\n')
  const exit = await sandbox.exec({ run, maxBytes: LOG_BYTES }, signal)
  const log = exit.stdout.replace(/\p{Cc}\[[\d;]*m/gu, '').replaceAll(`${sandbox.workspace}/`, '')
  const output = readableLog(log, canary)
  if (exit.aborted) return { batches: [], output: output.slice(-OUTPUT_BYTES) }

  const reports = await readReports(sandbox, reportSuffix(canary))
  const replaced = await existing(
    sandbox,
    modules.flatMap(({ classes }) => project.foreign.map((name) => `${classes}/${name}`)),
  )
  const tampered = replaced.length > 0 || rewrittenReports(reports, log).length > 0
  const alarm: ProcessResults[] = tampered ? [[{ name: canary, status: 'passed' }]] : []
  // Told to ignore failures, older versions of Surefire ignore a JVM that died too.
  const died = /^\[ERROR\].*The forked VM terminated without/m.test(log)
  const message = buildErrors(output)
  const failure: ProcessResults[] =
    exit.code !== 0 || died ? [[{ name: 'Maven build', status: 'failed', message }]] : []
  return {
    batches: [...failure, ...batchesOf(reports, modules, project.tests), ...alarm],
    output: output.slice(-OUTPUT_BYTES),
  }
}

async function readReports(sandbox: Sandbox, suffix: string): Promise<SurefireReport[]> {
  const all = `"$TMPDIR"/${randomUUID()}`
  const print = `for file; do printf '\\0%s\\0' "$file"; cat "$file"; done`
  const run = `find . -type f -name 'TEST-*${suffix}.xml' -exec sh -c ${quote(print)} sh {} + > ${all}`
  await sandbox.exec({ run }, AbortSignal.timeout(30_000))
  const text = ((await readReport(sandbox, all)) ?? '')
    .replaceAll(`(${suffix})`, '')
    .replaceAll(`-${suffix}`, '')
    // On the host, each sandbox has another path, and the name of a case may have it.
    .replaceAll(`${sandbox.workspace}/`, '')
  return [...text.matchAll(/\0\.\/([^\0]*)\0([^\0]*)/g)]
    .map(([, path = '', xml = '']) => ({ path, xml }))
    .sort((a, b) => (a.path < b.path ? -1 : 1))
}

async function existing(sandbox: Sandbox, paths: string[]): Promise<string[]> {
  const run = `for path in ${pathWords(paths)}; do [ -e "$path" ] && echo "$path"; done`
  const { stdout } = await sandbox.exec({ run }, AbortSignal.timeout(30_000))
  return stdout.split('\n').filter(Boolean)
}
