import { withDeadline } from '../../base/deadline.ts'
import { SetupError } from '../../base/errors.ts'
import { quote } from '../../base/shell.ts'
import type { TestResult } from '../../data/record.ts'
import { grade, ungradable } from '../../parts/grader/grade.ts'
import { filesOf } from '../../parts/harness/harness.ts'
import {
  type Command,
  type Exit,
  SandboxError,
  type SandboxProvider,
  type Solution,
} from '../../parts/sandbox/sandbox.ts'
import type { Inspection, Judgement } from '../../store/attempts.ts'
import type { Database } from '../../store/tables.ts'
import { type AgentWork, judged, storedExchange } from '../../store/work.ts'
import { briefFor } from '../prepare/briefing.ts'
import type { PreparedGrading } from '../prepare/grading.ts'
import type { Cell, ReadyTrial } from '../prepare/prepared.ts'
import { gradeOlderWork } from './older-work.ts'

const LINT_MS = 300_000
const LINT_BYTES = 2000

/** Undefined where the agent left nothing that could be kept. */
export function solutionOf({ workspace, snapshot }: AgentWork): Solution | undefined {
  if (snapshot) return { workspace: new Map(), snapshot }
  return workspace ? { workspace } : undefined
}

/** Grades and inspects a trial's work, as far as the store lacks that. `fresh` work has neither. */
export async function judge(
  trial: ReadyTrial,
  work: AgentWork,
  { db, signal, fresh }: { db: Database; signal: AbortSignal; fresh: boolean },
): Promise<Judgement> {
  const { grading, inspection } = trial.cell
  const stored = fresh ? undefined : await judged(db, trial.id, grading?.fingerprint, inspection)
  const judgement: Judgement = {}
  if (grading && !stored?.grade) {
    await grading.confirm()
    judgement.grade = [grading.fingerprint, await gradeWork(trial, grading, work, { db, signal })]
  }
  if (inspection && !stored?.inspected) {
    const results = (judgement.grade?.[1] ?? stored?.grade)?.results ?? []
    judgement.inspection = [inspection, await inspect(trial, work, results, db, signal)]
  }
  return judgement
}

async function gradeWork(
  { id, cell }: ReadyTrial,
  grading: PreparedGrading,
  work: AgentWork,
  context: { db: Database; signal: AbortSignal },
) {
  const { tests, expectation } = grading
  const solution = solutionOf(work)
  if (!solution) return ungradable(expectation, 'The agent left no workspace that could be tested.')
  if (!work.older || solution.snapshot) return grade(tests, expectation, solution, context.signal)
  const older = { trialId: id, task: cell.task, workspace: solution.workspace }
  return gradeOlderWork(older, grading, context)
}

async function inspect(
  { id, number, arm, cell }: ReadyTrial,
  work: AgentWork,
  testResults: TestResult[],
  db: Database,
  signal: AbortSignal,
): Promise<Inspection> {
  const { files, lint } = cell.checks
  const solution = solutionOf(work)
  const paths = files ? [...cell.setupLayer.whole(work.workspace ?? new Map()).keys()] : []
  const linted = lint && solution ? await runLint(cell, lint, solution, signal) : undefined
  async function audit() {
    const { prompt, transcript } = await storedExchange(db, id)
    const { workspace } = await briefFor(arm, cell, { prompt, number })
    const sides = { before: filesOf(workspace), after: filesOf(work.workspace ?? new Map()) }
    return arm.harness?.audit?.({ ...sides, testResults, transcript, claim: work.claim }) ?? null
  }
  return {
    missingFiles:
      files?.filter((file) => !paths.some((path) => `${path}/`.startsWith(`${file}/`))) ?? null,
    lintPassed: lint ? linted?.code === 0 : null,
    lintOutput: linted ? arm.redactor.text(linted.stdout) : null,
    audit: arm.harness?.audit ? await audit() : null,
  }
}

/** Runs a command on a solution in a new sandbox. What the solution wrecks is an exit code. */
export async function runOn(
  sandboxes: SandboxProvider,
  contents: Parameters<SandboxProvider['create']>[0],
  { timeMs, ...command }: Command & { timeMs: number },
  signal: AbortSignal,
): Promise<Exit> {
  try {
    const sandbox = await sandboxes.create(contents, signal)
    const exit = await withDeadline(signal, timeMs, (deadline) =>
      sandbox.exec(command, deadline),
    ).finally(() => sandbox.close())
    signal.throwIfAborted()
    return exit
  } catch (error) {
    if (!(error instanceof SandboxError && error.afterUse)) throw error
    return { code: 137, stdout: error.message, stderr: '', truncated: false, aborted: false }
  }
}

function runLint(
  { gradingSandboxes, task }: Pick<Cell, 'gradingSandboxes' | 'task'>,
  lint: string,
  solution: Solution,
  signal: AbortSignal,
) {
  const command = { run: `exec 2>&1; ${lint}`, maxBytes: LINT_BYTES, timeMs: LINT_MS }
  return runOn(gradingSandboxes, { ...solution, hide: [task.folder] }, command, signal)
}

/** A linter that is missing would fail every trial. */
export async function tryLint(
  cell: Pick<Cell, 'gradingSandboxes' | 'task'>,
  lint: string,
  solution: Solution,
  signal: AbortSignal,
) {
  const { code, stdout } = await runLint(cell, lint, solution, signal)
  if (code !== 126 && code !== 127 && !/^\S*python\S*: No module named/.test(stdout)) return
  throw new SetupError(
    `the lint command ${quote(lint)} can't run in the sandbox. Install it with the task's setup, or correct it.\n${stdout.trim()}`,
  )
}
