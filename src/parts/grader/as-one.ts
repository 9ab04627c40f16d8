import { listNames } from '../../base/words.ts'
import type { Grader, ReportedResult } from './grader.ts'

/**
 * For tests that have no reference solution to show which of them should run. They give one result,
 * which passes where some test passed and none failed.
 */
export function asOneTest(grader: Grader, name: string): Grader {
  return {
    ...grader,
    async run(sandbox, job, signal) {
      const { batches, output } = await grader.run(sandbox, job, signal)
      const isCanary = (result: ReportedResult) => result.name.includes(job.canary)
      const results = batches.flat().filter((result) => !isCanary(result))
      const failed = results.filter(({ status }) => status === 'failed')
      const vouched = batches.every((batch) => batch.some(isCanary))
      const passed =
        vouched && failed.length === 0 && results.some(({ status }) => status === 'passed')
      const message =
        failed.length > 0
          ? `It fails ${listNames(failed.map((test) => test.name))}.\n${failed[0]?.message ?? ''}`
          : 'No test ran to its end.'
      const whole: ReportedResult = passed
        ? { name, status: 'passed' }
        : { name, status: 'failed', message }
      return {
        output,
        batches: batches.length > 0 ? [[whole, ...batches.flat().filter(isCanary)]] : [],
      }
    },
  }
}
