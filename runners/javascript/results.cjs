// What every JavaScript runner's scripts share: the job, and the form of a result.
const { readFileSync, writeFileSync } = require('node:fs')
const { join, relative } = require('node:path')
const { stripVTControlCharacters } = require('node:util')

// A file, since arguments and variables would reach the solution and its processes.
const job = JSON.parse(readFileSync(join(__dirname, 'job.json'), 'utf8'))

/** What a canary throws when an assertion no longer fails. */
const TAMPERED = 'An assertion was replaced'

/** Takes our variable and the options that we added out of the process, where tests may look. */
function takeReport() {
  const { root, path, added } = JSON.parse(process.env.TRIAL_REPORT)
  delete process.env.TRIAL_REPORT
  // Mocha splits an option from its value when it starts itself again with Node's flags.
  process.argv = process.argv.filter((word, at, all) =>
    [word, `${word}=${all[at + 1]}`, `${all[at - 1]}=${word}`].every((one) => !added.includes(one)),
  )
  return {
    root,
    fileOf: (absolute) => relative(root, absolute),
    write: (batches) => writeFileSync(path, JSON.stringify(batches)),
  }
}

/** Undefined where no sound report was written. */
function readReport(path) {
  try {
    const report = JSON.parse(readFileSync(path, 'utf8'))
    return Array.isArray(report) ? report : undefined
  } catch {
    return undefined
  }
}

const messageOf = (error) => stripVTControlCharacters(String(error?.message ?? error))

const failure = (name, error, file) => ({ name, status: 'failed', message: messageOf(error), file })

/** A canary that found tampering throws, since a hook could fail one that returned. */
function canaryResult(status, messages = []) {
  const tampered = messages.some((message) => String(message).includes(TAMPERED))
  return { name: job.canary, status: tampered ? 'passed' : status }
}

/** Writes the report, and prints its failures for people. */
function finish(path, batches) {
  writeFileSync(path, JSON.stringify(batches))
  const results = batches.flat().filter(({ name }) => !name.includes(job.canary))
  const failed = results.filter(({ status }) => status === 'failed')
  for (const { name, message = '' } of failed) {
    console.log(`FAIL ${name}\n${message.split('\n', 12).join('\n')}\n`)
  }
  const passed = results.filter(({ status }) => status === 'passed')
  console.log(`${passed.length} passed, ${failed.length} failed`)
}

module.exports = { TAMPERED, canaryResult, failure, finish, job, messageOf, readReport, takeReport }
