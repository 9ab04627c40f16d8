import { randomBytes } from 'node:crypto'
import { withDeadline } from '../../base/deadline.ts'
import { overlay, replaceFolder, type Tree } from '../../base/files/tree.ts'
import type { TestResult } from '../../data/record.ts'
import {
  type Sandbox,
  SandboxError,
  type SandboxProvider,
  type Solution,
} from '../sandbox/sandbox.ts'
import type { Expectation } from './expectation.ts'
import type { Grader, ProcessResults, Report, ReportedResult } from './grader.ts'
import { matchResults, scopeOf } from './match.ts'

const MESSAGE_LENGTH = 2000
// How runners tell of a test that ran out of its own time, or of a process that was taken from them.
const CUT_SHORT =
  /timed out|timeout (of|>)|exceeded timeout|SIG(KILL|TERM)|signal: (9|15|killed|terminated)|\bkilled\b|exited unexpectedly|crashed|VM (crash|terminated)|ENOSPC|no space left/i

/** A task's hidden tests, and the means to run them. */
export interface HiddenTests {
  grader: Grader
  files: Tree
  /** What the task's setup made, which a grader must see to tell the author's files from the agent's. */
  setupFiles?: Tree
  sandboxes: SandboxProvider
  /** Host folders to keep out of sight. */
  hide: string[]
}

export interface Grade {
  /** Every expected test ran and passed. */
  passed: boolean
  /** One for each expected test, and one for each further case that alone fails the trial. */
  results: TestResult[]
  /** Why results are missing or were not believed. */
  problem: string | null
  output: string
  gradeMs: number
  /** The tests were cut short, which the machine may have caused as well as the solution. */
  cutShort?: boolean
}

export interface TestRun extends Report {
  isCanary(result: TestResult): boolean
  timedOut: boolean
  ms: number
}

/** Rejects when the sandbox fails to start, and on abort, but never for what the solution does. */
export async function runHiddenTests(
  { grader, files, setupFiles = new Map(), sandboxes, hide }: HiddenTests,
  solution: Solution,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<TestRun> {
  const canary = `test_${randomBytes(8).toString('hex')}`
  const left = overlay(setupFiles, solution.workspace)
  const workspace = grader.placesTests ? left : replaceFolder(left, 'hidden', files)
  const job = { workspace, solution, hidden: files, canary }
  const isCanary = ({ name }: TestResult) => name.includes(canary)
  function wrecked(error: unknown): Report {
    if (!(error instanceof SandboxError && error.afterUse)) throw error
    return { batches: [], output: error.message }
  }
  let sandbox: Sandbox
  try {
    sandbox = await sandboxes.create({ ...grader.contents(job), hide })
  } catch (error) {
    return { ...wrecked(error), isCanary, timedOut: false, ms: 0 }
  }
  try {
    return await withDeadline(signal, timeoutMs, async (deadline) => {
      const start = performance.now()
      const report = await grader.run(sandbox, job, deadline).catch(wrecked)
      signal.throwIfAborted()
      return {
        ...report,
        isCanary,
        timedOut: deadline.aborted && report.batches.length === 0,
        ms: Math.round(performance.now() - start),
      }
    })
  } finally {
    await sandbox.close()
  }
}

export async function grade(
  tests: HiddenTests,
  expectation: Expectation,
  solution: Solution,
  signal: AbortSignal,
): Promise<Grade> {
  const run = await runHiddenTests(tests, solution, expectation.timeoutMs, signal)
  return gradeOf(run, expectation, tests.grader)
}

export function gradeOf(run: TestRun, { known, canary }: Expectation, grader: Grader): Grade {
  const { results: reported, problem } = verifiedResults(run, canary)
  const matched = matchResults(known, reported, canary)
  const results = known.flatMap(({ name, leftOut }, index) =>
    leftOut ? [] : recorded(name, matched.results[index]),
  )
  // A command of the user's may also run tests that the agent wrote, and those decide nothing.
  const scopes = new Set(known.map((test) => scopeOf({ ...test, name: test.reportedAs })))
  const failures = matched.extra.filter(({ status }) => status === 'failed')
  const deciding = failures.filter(
    (result) => !result.inSolution && (grader.addsCanary || scopes.has(scopeOf(result))),
  )
  if (results.every(({ status }) => status === 'passed')) {
    const taken = new Set(known.map(({ name }) => name))
    for (const result of deciding) {
      const name = taken.has(result.name) ? `${result.name} (${results.length + 1})` : result.name
      results.push(recorded(name, result))
    }
  }
  const missing = results.some(({ status }) => status === 'missing')
  const [unexpected] = failures
  const complaints = reported.filter(({ status }) => status === 'failed')
  const cause = unexpected && `${unexpected.name} failed: ${unexpected.message ?? ''}`.trim()
  return {
    passed: results.every(({ status }) => status === 'passed'),
    results,
    problem: missing ? (problem ?? cause ?? 'Some tests did not run.') : null,
    output: run.output,
    gradeMs: run.ms,
    cutShort:
      (missing && (complaints.length === 0 || Boolean(problem))) ||
      complaints.some(({ message = '' }) => CUT_SHORT.test(message)),
  }
}

function recorded(name: string, result: ReportedResult | undefined): TestResult {
  if (!result) return { name, status: 'missing' }
  const renamed = result.status !== 'passed' && !name.startsWith(result.name)
  const message = renamed ? `${result.message ?? ''}\n(as ${result.name})`.trim() : result.message
  const { status, rewards } = result
  return { name, status, ...(message && { message }), ...(rewards && { rewards }) }
}

export function countPassed(results: TestResult[]): { passed: number; total: number } {
  const passed = results.filter(({ status }) => status === 'passed').length
  return { passed, total: results.length }
}

export const failedIn = (results: TestResult[]) =>
  results.filter(({ status }) => status !== 'passed').map(({ name }) => name)

/** The line of a failure's message that says most. pytest marks it with an E. */
export function gist(message = ''): string {
  const lines = message.trim().split('\n')
  return (lines.findLast((line) => line.startsWith('E '))?.slice(1) ?? lines[0] ?? '').trim()
}

/** The grade of a workspace that can't be tested at all. */
export function ungradable(expectation: Expectation, problem: string): Grade {
  const results = expectation.tests.map((name): TestResult => ({ name, status: 'missing' }))
  return { passed: false, results, problem, output: '', gradeMs: 0 }
}

/** The results that can be believed, without the canary. */
export function verifiedResults(
  run: TestRun,
  needsCanary: boolean,
): { results: ReportedResult[]; problem: string | null } {
  const nothing = (problem: string) => ({ results: [], problem })
  if (run.timedOut) return nothing('The hidden tests ran out of time.')
  if (run.batches.length === 0) return nothing('The test runner left no readable report.')
  if (run.batches.flat().some((result) => run.isCanary(result) && result.status === 'passed')) {
    return nothing('A test that must fail was reported as passed: the runner was tampered with.')
  }
  const vouched = (batch: ProcessResults) =>
    !needsCanary || batch.some((result) => run.isCanary(result) && result.status === 'failed')
  // Nobody forges a failure, and it may say why the rest is missing.
  const results = run.batches.flatMap((batch) =>
    vouched(batch) ? batch : batch.filter(({ status }) => status === 'failed'),
  )
  const silent = run.batches.some(
    (batch) => !vouched(batch) && batch.every(({ status }) => status !== 'failed'),
  )
  return {
    results: results
      .filter((result) => !run.isCanary(result))
      .map((result) => ({ ...result, message: result.message?.slice(0, MESSAGE_LENGTH) })),
    problem: silent ? 'The test run did not reach its end, or its report was replaced.' : null,
  }
}
