// Cuts Maven's output down to what a person needs.
import { reportSuffix } from './surefire.ts'

const ERROR_LINES = 20
const FRAMEWORK_FRAME =
  /^\tat (java\.base\/|(java|sun|junit|org\.(junit|testng|apache\.maven))\.).*\n/gm
// These count the canary's failure, or follow from it.
const TOTALS =
  /^(\[\w+\] )?(Tests run: [\d, A-Za-z:]+|There are test failures\.|(Please refer to|See) .*(test results|dump).*|BUILD SUCCESS)\n/gm
const EMPTY = /^(\[\w+\] ?)?((Failures|Results) ?: *|-*)\n/gm

export function readableLog(log: string, canary: string): string {
  const canarys = new RegExp(
    `^.*${canary}.*\\n(Tests run: .*FAILURE!\\n|java\\.lang\\.AssertionError\\n|.* Run \\d+: .*\\n)*`,
    'gm',
  )
  return log
    .replace(FRAMEWORK_FRAME, '')
    .replace(canarys, '')
    .replace(TOTALS, '')
    .replace(EMPTY, '')
    .replaceAll(`(${reportSuffix(canary)})`, '')
}

/** Maven repeats what stopped the build at the end of its output. */
export function buildErrors(output: string): string {
  const lines = output.split('\n').filter((line) => /^\[(ERROR|FATAL)\]/.test(line))
  const start = lines.findIndex((line) => line.includes('Failed to execute goal'))
  const shown = lines.slice(Math.max(start, 0)).slice(0, ERROR_LINES)
  const advice = shown.findIndex((line) => line.includes('To see the full stack trace'))
  const errors = shown.slice(0, advice < 0 ? undefined : advice).join('\n')
  return errors.replace(/^\[\w+\] /gm, '') || output.slice(-1500)
}
