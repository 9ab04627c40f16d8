import { appendFileSync } from 'node:fs'
import type { Vitest } from 'vitest/node'
import type { TrialsReporter } from '../../../reporters/export/file.ts'
import type { RunSummary } from '../../analysis/summary/summary.ts'
import { messageOf } from '../../base/errors.ts'

// GitHub drops a step's whole summary past 1 MiB.
const MOST_BYTES = 900_000

export const reportersOf = ({ config }: Vitest) =>
  config.reporters.filter((reporter) => !Array.isArray(reporter)) as TrialsReporter[]

/** Hands a run to the user's reporters, and to GitHub Actions. */
export async function publish(vitest: Vitest, store: string, summary: RunSummary): Promise<void> {
  const ended = { run: summary.id, store, root: vitest.config.root }
  const jobs = [
    () => writeStepSummary(summary, process.env.GITHUB_STEP_SUMMARY),
    ...reportersOf(vitest).map((reporter) => () => reporter.onTrialsEnd?.(ended)),
  ]
  for (const job of jobs) {
    try {
      await job()
    } catch (error) {
      vitest.logger.error(
        `A report could not be written: ${messageOf(error)}. The run is stored: see npx trials export --help`,
      )
      process.exitCode = 1
    }
  }
}

export async function writeStepSummary(
  summary: RunSummary,
  file: string | undefined,
): Promise<void> {
  if (!file) return
  const bytes = Buffer.from(
    (await import('../../../reporters/export/markdown.ts')).formatMarkdown(summary),
  )
  const cut = `${bytes.subarray(0, bytes.lastIndexOf('\n', MOST_BYTES))}\n\nThe rest is too long to show here.\n`
  appendFileSync(file, `\n${bytes.length > MOST_BYTES ? cut : bytes}`)
}
