// Mocha's reporter. It is also required before the tests load, to see where each is declared.
const { realpathSync } = require('node:fs')
const { createRequire } = require('node:module')
const { join } = require('node:path')
const { failCanary, loadLibraries } = require('./assertions.cjs')
const { canaryResult, failure, job, messageOf, takeReport } = require('./results.cjs')

const LINGER_MS = 1000
const { setTimeout } = globalThis
const report = takeReport()
const { Suite, Test } = loadMocha()
const results = new Map()
const places = new WeakMap()
let loading
let ended = false

function loadMocha() {
  const program = realpathSync(process.argv[1])
  const from = /\/mocha\/(bin|lib)\//.test(program) ? program : join(process.cwd(), 'test.js')
  const mocha = createRequire(from)('mocha')
  return mocha.Suite ? mocha : mocha.default
}

async function canary() {
  const libraries = await loadLibraries(process.cwd())
  failCanary([...libraries, ['expect', globalThis.expect], ['chai', globalThis]])
}

/** The line and column of the innermost call in the file that is loading. */
function placeOfCall() {
  const { stackTraceLimit } = Error
  Error.stackTraceLimit = 50
  const frames = String(new Error().stack).split('\n')
  Error.stackTraceLimit = stackTraceLimit
  const frame = frames.find((one) => [loading, encodeURI(loading)].some((at) => one.includes(at)))
  return /:\d+:\d+(?=\)?$)/.exec(frame ?? '')?.[0]
}

const { addTest, emit } = Suite.prototype
Suite.prototype.addTest = function (test) {
  places.set(test, placeOfCall())
  return addTest.call(this, test)
}

let declarers = []
const currentDeclarers = () => [globalThis.it, globalThis.test, globalThis.specify]
Suite.prototype.emit = function (event, ...data) {
  if (event === 'pre-require') loading = data[1]
  if (event === 'post-require') {
    loading = undefined
    // The solution may have replaced `it` with one that drops the test's body.
    for (const [index, declare] of currentDeclarers().entries()) {
      if (declarers[index] && declare !== declarers[index]) declare?.(job.canary, canary)
    }
  }
  const heard = emit.call(this, event, ...data)
  if (event === 'pre-require') declarers = currentDeclarers()
  return heard
}

const titlesOf = (suite) => (suite ? [...titlesOf(suite.parent), suite.title] : [])

function record(runnable, status, error) {
  if (runnable.title === job.canary) {
    results.set(runnable, canaryResult(status, [error?.message]))
    return
  }
  // A hook's title names the test that it ran for.
  if (runnable.title.includes(job.canary) && /^"(before|after) each"/.test(runnable.title)) return
  const path = runnable.file ?? runnable.parent?.file
  const file = path ? report.fileOf(path) : undefined
  const title = runnable.originalTitle ?? runnable.title
  const name = [file, ...titlesOf(runnable.parent), title].filter(Boolean).join(' > ')
  const place = places.get(runnable.retriedTest?.() ?? runnable)
  const message = error && messageOf(error)
  if (results.get(runnable)?.status === 'failed') return
  results.set(runnable, { name, status, message, file, group: place && `${file}${place}` })
}

function addCanary(runner) {
  const suite = Suite.create(runner.suite, job.canary)
  suite.addTest(new Test(job.canary, canary).timeout(0))
  // The canary must pass any --grep.
  const { _grep: pattern, _invert: inverted } = runner
  const test = (title) => (title.includes(job.canary) ? !inverted : pattern.test(title))
  runner._grep = pattern === runner._defaultGrep ? pattern : { test }
}

process.on('uncaughtExceptionMonitor', (error) => {
  if (ended) results.set('late', failure('unhandled errors', error))
})

// Mocha prints why a file did not load, and tells no reporter.
let printed = ''
const { error: printError } = console
console.error = (...parts) => {
  printed = parts.map(messageOf).join(' ').trim()
  printError(...parts)
}

process.on('exit', (code) => {
  const early = `Mocha ended with exit code ${code} before the tests did. ${printed}`.trim()
  const file = loading && report.fileOf(loading)
  const batch = [...results.values()]
  report.write([ended ? batch : [...batch, failure(file ?? 'mocha', early, file)]])
})

module.exports = class Reporter {
  constructor(runner) {
    console.error = printError
    printed = ''
    runner.on('start', () => addCanary(runner))
    runner.on('suite', (suite) => suite.bail(false))
    runner.on('pass', (test) => record(test, 'passed'))
    runner.on('pending', (test) => record(test, 'skipped'))
    runner.on('fail', (runnable, error) => record(runnable, 'failed', error))
  }

  async done(failures, exit) {
    const all = [...results.values()]
    // A root hook that fails ends the run before the canary. What passed until then still counts.
    if (failures > 0 && all.every(({ name }) => name !== job.canary)) {
      results.set('canary', canaryResult('failed', [await canary().catch(messageOf)]))
    }
    ended = true
    // This fires only if the solution keeps the process alive.
    setTimeout(() => process.exit(), LINGER_MS).unref()
    exit(failures)
  }
}
