/** A node:test reporter that writes one list of results, named by their place in the suites. */
export default async function* report(events) {
  const path = []
  const results = []
  for await (const { type, data } of events) {
    if (type === 'test:start') {
      path.splice(data.nesting, Infinity, { name: data.name, firstResult: results.length })
    }
    if (type !== 'test:pass' && type !== 'test:fail') continue
    const { error, type: kind } = data.details
    const message = String(error?.cause?.message ?? error?.message)
    const started = path[data.nesting]?.name === data.name
    // A hook of the file itself is reported as a test that never started.
    if (kind === 'suite' || (!started && error)) {
      if (!error || error.failureType === 'subtestsFailed') continue
      // A check in an `after` hook speaks for all the tests before it.
      for (const result of results.slice(started ? path[data.nesting].firstResult : 0)) {
        if (result.status === 'passed') Object.assign(result, { status: 'failed', message })
      }
      continue
    }
    const name = [...path.slice(0, data.nesting), data].map((test) => test.name).join(' > ')
    const skipped = data.skip !== undefined || data.todo !== undefined
    if (skipped) results.push({ name, status: 'skipped' })
    else if (type === 'test:pass') results.push({ name, status: 'passed' })
    else results.push({ name, status: 'failed', message })
  }
  yield JSON.stringify(results)
  // Fires only if the solution keeps the process alive, and long after the report is written.
  setTimeout(() => process.exit(), 1000).unref()
}
