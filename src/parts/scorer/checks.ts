// The scorers that an arm's `checks` and its harness stand for.

import { SetupError } from '../../base/errors.ts'
import { quote } from '../../base/shell.ts'
import type { CheckSettings } from '../../data/checks.ts'
import type { AuditFinding, Checks } from '../../data/record.ts'
import type { PreparedHarness } from '../harness/harness.ts'
import type { PreparedScorer, StoredScore } from './scorer.ts'

const LINT_BYTES = 2000

export function checkScorers(
  { files, lint }: CheckSettings,
  harness: PreparedHarness | undefined,
): PreparedScorer[] {
  return [
    files ? [filesScorer(files)] : [],
    lint ? [lintScorer(lint)] : [],
    harness?.audit ? [auditScorer(harness)] : [],
  ].flat()
}

function filesScorer(required: string[]): PreparedScorer {
  return {
    name: 'files',
    identity: required,
    readsTests: false,
    score: (_, { exists }) => filesScore(required.filter((path) => !exists(path))),
  }
}

function filesScore(missing: string[]): StoredScore {
  const findings = missing.map((message) => ({ kind: 'missing files', message }))
  return { values: { filesPresent: missing.length === 0 }, findings }
}

function lintScorer(line: string): PreparedScorer {
  const command = { run: `exec 2>&1; ${line}`, maxBytes: LINT_BYTES }
  return {
    name: 'lint',
    identity: line,
    readsTests: false,
    // A linter that is missing would fail every trial.
    async rehearse({ exec }) {
      const { code, stdout } = await exec(command)
      if (code !== 126 && code !== 127 && !/^\S*python\S*: No module named/.test(stdout)) return
      throw new SetupError(
        `the lint command ${quote(line)} can't run in the sandbox. Install it with the task's setup, or correct it.\n${stdout.trim()}`,
      )
    },
    async score(_, { exec }) {
      const { code, stdout } = await exec(command)
      return lintScore(code === 0, stdout)
    },
  }
}

function lintScore(lintPassed: boolean, output: string | undefined): StoredScore {
  const findings = lintPassed ? [] : [{ kind: 'lint', message: output || 'It failed.' }]
  return { values: { lintPassed }, findings, output }
}

function auditScorer(harness: PreparedHarness): PreparedScorer {
  return {
    name: 'audit',
    identity: harness.identity.audit,
    readsTests: true,
    async score({ before, after, testResults, transcript, claim }) {
      return auditScore(
        (await harness.audit?.({ before, after, testResults, transcript, claim })) ?? [],
      )
    },
  }
}

const auditScore = (findings: AuditFinding[]): StoredScore => ({
  values: { auditPassed: findings.length === 0 },
  findings,
})

/** The fields in which a record gives these three scores. */
export function checkFields({ files, lint, audit }: Record<string, StoredScore>): Checks {
  return {
    missingFiles: files?.findings?.map(({ message }) => message) ?? null,
    lintPassed: lint ? Boolean(lint.values.lintPassed) : null,
    audit: audit?.findings ?? null,
  }
}

/** The reverse, for a store that kept those fields. */
export function scoresOfFields({
  missingFiles,
  lintPassed,
  lintOutput,
  audit,
}: Checks & { lintOutput: string | null }): Record<string, StoredScore> {
  return {
    ...(missingFiles && { files: filesScore(missingFiles) }),
    ...(lintPassed !== null && { lint: lintScore(lintPassed, lintOutput ?? undefined) }),
    ...(audit && { audit: auditScore(audit) }),
  }
}
