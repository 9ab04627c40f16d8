// The reporter that a project's own Jest command is given.
const { canaryResult, failure, job, messageOf, takeReport } = require('./results.cjs')

const report = takeReport()
const LINTER = /jest-runner-(eslint|prettier|stylelint|tsc)/

function resultsOf({ context }, { testFilePath, testResults, testExecError, failureMessage }) {
  const file = report.fileOf(testFilePath)
  const project = context.config.displayName?.name
  const title = project ? `${file} [${project}]` : file
  const results = testResults.map((test) => {
    const status = ['passed', 'failed'].includes(test.status) ? test.status : 'skipped'
    if (test.title === job.canary) return canaryResult(status, test.failureMessages)
    return {
      name: [title, ...test.ancestorTitles, test.title].join(' > '),
      status,
      message: status === 'failed' ? messageOf(test.failureMessages[0]) : undefined,
      file,
      group: test.location ? `${title}:${test.location.line}:${test.location.column}` : undefined,
    }
  })
  if (!testExecError) return results
  const cause = messageOf(failureMessage).replace(/^.*Test suite failed to run\s*/s, '')
  return [...results, failure(title, testExecError.message || cause, file)]
}

module.exports = class Reporter {
  files = []

  onTestResult(test, result) {
    if (LINTER.test(test.context.config.runner)) return
    for (const { message } of result.console ?? []) console.log(message)
    const { displayName, rootDir } = test.context.config
    this.files.push([`${test.path} ${displayName?.name} ${rootDir}`, resultsOf(test, result)])
  }

  onRunComplete(_contexts, { runExecError }) {
    const batches = this.files.sort(([a], [b]) => (a < b ? -1 : 1)).map(([, results]) => results)
    report.write(runExecError ? [...batches, [failure('jest', runExecError)]] : batches)
  }
}
