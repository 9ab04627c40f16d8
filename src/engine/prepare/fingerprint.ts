import { hashTree, overlay } from '../../base/files/tree.ts'
import { hashData } from '../../base/hash.ts'
import type { CheckSettings } from '../../data/checks.ts'
import { TESTS_PART } from '../../data/grade-fingerprint.ts'
import type { Grading, Task } from '../../data/task.ts'
import type { Expectation } from '../../parts/grader/expectation.ts'
import type { Grader } from '../../parts/grader/grader.ts'
import type { PreparedHarness } from '../../parts/harness/harness.ts'
import type { SandboxProvider } from '../../parts/sandbox/sandbox.ts'
import { hashWorkspace } from '../../parts/task/repository.ts'
import { briefingIdentity } from './briefing.ts'
import type { Cell, PreparedArm } from './prepare.ts'
import type { CellProfile } from './profile.ts'

// None of these covers a path, a time, a key, `n` or the name of an arm.

/** Raise it when a grader could give another result for the same files. */
const GRADER_REVISION = 2

/**
 * What the agent meets. A new one means new trials. Of a prompt that varies by trial it covers
 * the first; the store holds each trial to its own prompt as well.
 */
export const runFingerprint = ({ identity }: Pick<CellProfile, 'identity'>, prompt: string) =>
  hashData({ prompt, ...identity })

export function runIdentity(arm: PreparedArm, cell: Cell): CellProfile['identity'] {
  const { task, workspace, agentFiles, sandboxes, recipe, limits } = cell
  const { agent } = arm.settings
  return {
    rewrite: recipe && [recipe.key, recipe.rewriter.settings.per],
    briefing: briefingIdentity(arm),
    workspace: hashWorkspace(task, overlay(workspace, agentFiles.workspace)),
    git: task.madeRepository || undefined,
    support: agentFiles.support && hashTree(agentFiles.support),
    // It may hold a variable's value, and a profile is stored.
    agent: hashData(arm.agent.identity),
    limits,
    // A price decides nothing but where a cost limit falls.
    price: limits.costUsd && 'price' in agent ? agent.price : undefined,
    sandbox: sandboxes.identity,
  }
}

/**
 * What judges the result. A new one means only regrading. Its first 16 digits, which are all that
 * a baseline holds, cover the tests alone, so that a correction of ours voids no baseline.
 */
export function gradeFingerprint(
  grading: Grading,
  grader: Grader,
  { tests, canary }: Expectation,
): string {
  // Which of a repository's tests count can differ by machine, or by the luck of a flaky one.
  const named = grading.project ? undefined : tests
  // The formula of the first release, with its revision.
  const ofTests = hashData({
    ...gradingIdentity(grading),
    revision: 1,
    tests: named,
    canary,
    resolved: grader.identity,
  })
  const whole = hashData([ofTests, GRADER_REVISION, tests, grader.configuration])
  return ofTests.slice(0, TESTS_PART) + whole.slice(TESTS_PART)
}

/** What inspects the result beside the hidden tests. Undefined where nothing does. */
export function inspectionFingerprint(
  { files, lint }: CheckSettings,
  harness: PreparedHarness | undefined,
  gradedBy: string | undefined,
): string | undefined {
  const audit = harness?.audit && [harness.identity.audit, gradedBy]
  return files || lint || audit ? hashData({ files, lint, audit }) : undefined
}

/** What the check of a task rests on. */
export function calibrationFingerprint(
  task: Task,
  grading: Grading,
  sandboxes: SandboxProvider,
): string {
  return hashData({
    ...gradingIdentity(grading),
    starter: hashWorkspace(task, task.starter),
    git: task.madeRepository,
    solution: task.solution && hashTree(task.solution),
    sandbox: sandboxes.identity,
  })
}

function gradingIdentity({ grader, hidden, timeoutMs }: Grading) {
  return { revision: GRADER_REVISION, grader, hidden: hashTree(hidden), timeoutMs }
}
