import type { ProcessResults } from '../grader.ts'

/** A batch's failures and its verdict under a title, for people. */
export function summaryOf(title: string, batch: ProcessResults, canary: string): string {
  const own = batch.filter(({ name }) => !name.includes(canary))
  const failures = own.filter(({ status }) => status === 'failed')
  const lines = failures.map(({ name, message = '' }) => `--- FAIL: ${name}\n${message}\n`)
  const verdict = failures.length > 0 ? 'FAIL' : 'ok'
  return own.length > 0 ? `${lines.join('')}${verdict}\t${title}\n` : ''
}
