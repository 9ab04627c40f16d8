// A node:test reporter that writes one list of results, named by their place in the suites.
import { canaryResult, failure, job, messageOf } from './results.cjs'

const LINGER_MS = 1000
// A project's file may declare more tests later, once a server listens.
const endsAtOnce = job.hidden || job.steps.some(({ args }) => args?.includes('--test-force-exit'))
const IDLE_MS = endsAtOnce ? 500 : 3000
const { clearTimeout, setTimeout } = globalThis
// The only sign of an error that came after its test had ended.
const LATE_ERROR = /^(Error|Warning): .* after the test ended/

/** node:test waits for an empty event loop, which a timer of the solution's would put off for good. */
function idleWatcher() {
  let [unfinished, canaryRan, timer] = [0, false, undefined]
  return (type, { nesting, name }) => {
    const change = { 'test:enqueue': 1, 'test:pass': -1, 'test:fail': -1 }[type]
    if (!change || nesting > 0) return
    unfinished += change
    canaryRan ||= name === job.canary
    clearTimeout(timer)
    if (!canaryRan || unfinished > 0) return
    timer = setTimeout(() => process.emit('beforeExit', 0), IDLE_MS).unref()
  }
}

export default async function* report(events) {
  const path = []
  const results = []
  const endWhenIdle = idleWatcher()
  for await (const { type, data } of events) {
    endWhenIdle(type, data)
    if (type === 'test:start') {
      path.splice(data.nesting, Infinity, { name: data.name, firstResult: results.length })
    }
    if (type === 'test:diagnostic' && !job.hidden && LATE_ERROR.test(data.message)) {
      results.push(failure('', data.message))
    }
    if (type !== 'test:pass' && type !== 'test:fail') continue
    const { error, type: kind } = data.details
    const message = messageOf(error?.cause?.message ?? error)
    const started = path[data.nesting]?.name === data.name
    const names = [...path.slice(0, data.nesting), data].map((test) => test.name)
    const name = data.name === process.argv[1] ? '' : names.join(' > ')
    // A hook of the file itself is reported as a test that never started.
    if (kind === 'suite' || (!started && error)) {
      if (!error || error.failureType === 'subtestsFailed') continue
      if (!job.hidden) {
        if (data.todo === undefined) results.push(failure(started ? name : '', message))
        continue
      }
      // A check in an `after` hook speaks for all the tests before it.
      for (const result of results.slice(started ? path[data.nesting].firstResult : 0)) {
        if (result.status !== 'passed' || result.name === job.canary) continue
        Object.assign(result, { status: 'failed', message })
      }
      continue
    }
    const skipped = data.skip !== undefined || data.todo !== undefined
    const status = skipped ? 'skipped' : type === 'test:pass' ? 'passed' : 'failed'
    const group = data.line === undefined ? undefined : `${data.file}:${data.line}:${data.column}`
    if (data.name === job.canary) results.push(canaryResult(status, [message]))
    else results.push({ name, status, message: status === 'failed' ? message : undefined, group })
  }
  yield JSON.stringify(results)
  // This fires only if the solution keeps the process alive, and long after the report is written.
  setTimeout(() => process.exit(), LINGER_MS).unref()
}
