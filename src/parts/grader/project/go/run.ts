// Runs `go test` in the grading sandbox.
import { textAt } from '../../../../base/files/tree.ts'
import { Lines } from '../../../../base/lines.ts'
import { quote } from '../../../../base/shell.ts'
import type { Sandbox } from '../../../sandbox/sandbox.ts'
import type { ProcessResults, Report } from '../../grader.ts'
import { OUTPUT_BYTES } from '../../runner.ts'
import { summaryOf } from '../batch-summary.ts'
import { enter } from '../folders.ts'
import type { ProjectJob } from '../test-runner.ts'
import { markOf } from './canary.ts'
import { ALL_PACKAGES, type Invocation } from './command.ts'
import { type PackageOutcome, TestEvents } from './events.ts'
import { type GoModule, importPathOf, testFolders, workspaceSwitch } from './layout.ts'
import { packageBatch, passedPattern, reachedCanary } from './results.ts'

const NO_GO = 'There is no go on PATH. Install Go, or give the task an image that has it.'
/** Linux takes no argument above 128 KiB. */
const LONGEST_PATTERN = 100_000

interface GoRun {
  sandbox: Sandbox
  job: ProjectJob
  modules: GoModule[]
  signal: AbortSignal
}

export async function runGoTests(run: GoRun, invocations: Invocation[]): Promise<Report> {
  const reports: Report[] = []
  for (const invocation of invocations) reports.push(...(await testModule(run, invocation)))
  const output = reports.map((report) => report.output).join('')
  return {
    batches: run.signal.aborted ? [] : reports.flatMap(({ batches }) => batches),
    output: output.slice(0, OUTPUT_BYTES),
  }
}

async function testModule(run: GoRun, invocation: Invocation): Promise<Report[]> {
  const { module, folder, packages } = invocation
  const { events, code } = await goTest(run, invocation)
  if (code === 127) return [{ batches: [], output: `${NO_GO}\n` }]
  const reports: Report[] = []
  for (const [path, outcome] of events.packages) {
    outcome.endedEarly = !reachedCanary(outcome, run.job.canary)
    if (outcome.endedEarly) await confirmPasses(run, invocation, path, outcome)
    const batch = batchOf(run, path, outcome)
    const output = summaryOf(path, batch, run.job.canary)
    if (batch.length > 0) reports.push({ batches: [batch], output })
  }
  if (code === 0 || [...events.packages.values()].some(({ status }) => status === 'failed')) {
    return reports
  }
  const batches: ProcessResults[] = [
    [{ name: module.path, status: 'failed', message: events.text.trim() }],
  ]
  reports.push({ batches, output: events.text })
  if (packages !== ALL_PACKAGES || events.packages.size > 0) return reports
  // Before Go 1.24, one import that is not found keeps every package from running.
  for (const tested of testFolders(module, folder)) {
    const alone = { ...invocation, packages: quote(importPathOf(module, tested)) }
    const ran = await testModule(run, alone)
    reports.push(...ran.filter(({ output }) => output !== events.text))
  }
  return reports
}

async function goTest({ sandbox, job, signal }: GoRun, invocation: Invocation) {
  const { module, folder, packages, flags, forBinary, pattern } = invocation
  const events = new TestEvents()
  if (signal.aborted) return { events, code: 0 }
  // On the host, each sandbox has another path, and a subtest may have it in its name.
  const lines = new Lines((line) => events.add(line.replaceAll(`${sandbox.workspace}/`, '')))
  const go = `${workspaceSwitch(job.workspace, module)}go`
  // The last -run wins, and it must not leave out the canary.
  const chosen = pattern && `-run ${quote(`${pattern}|_${markOf(job.canary)}$`)}`
  const words = [go, 'test -json -count=1', packages, flags, chosen, forBinary]
  const run = `exec 2>&1; ${enter(folder)} && ${words.join(' ')}`
  const onStdout = (chunk: Buffer) => lines.add(chunk)
  const { code } = await sandbox.exec({ run, onStdout, maxBytes: OUTPUT_BYTES }, signal)
  lines.end()
  return { events, code }
}

/**
 * A panic ends a package before its canary, so the passes until then could be printed text. They
 * run once more, alone, and count if that run reaches the canary.
 */
async function confirmPasses(
  run: GoRun,
  invocation: Invocation,
  path: string,
  outcome: PackageOutcome,
): Promise<void> {
  const { canary } = run.job
  const pattern = passedPattern(outcome, canary)
  if (!pattern || outcome.status !== 'failed' || pattern.length > LONGEST_PATTERN) return
  const { events } = await goTest(run, { ...invocation, packages: quote(path), pattern })
  const again = events.packages.get(path)
  if (!again || !reachedCanary(again, canary)) return
  for (const [name, { status }] of outcome.tests) {
    if (status === 'passed') outcome.tests.delete(name)
  }
  for (const [name, result] of again.tests) {
    if (!outcome.tests.has(name)) outcome.tests.set(name, result)
  }
  for (const result of outcome.tests.values()) result.status ??= 'failed'
}

function batchOf({ job, modules }: GoRun, path: string, outcome: PackageOutcome): ProcessResults {
  const files = modules.flatMap((module) =>
    module.files.filter(({ isTest, folder }) => isTest && importPathOf(module, folder) === path),
  )
  const declared = new Map(
    files.flatMap((file) => {
      const functions = textAt(job.workspace, file.path)?.matchAll(/^func ([^\s(]+)/gm) ?? []
      return [...functions].map(([, name = '']) => [name, file.path] as const)
    }),
  )
  return packageBatch(path, outcome, job.canary, declared)
}
