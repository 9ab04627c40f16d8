/** A node:test reporter that writes one list of results, named by their place in the suites. */
export default async function* report(events) {
  const path = []
  const results = []
  for await (const { type, data } of events) {
    if (type === 'test:start') path.splice(data.nesting, Infinity, data.name)
    if ((type !== 'test:pass' && type !== 'test:fail') || data.details.type === 'suite') continue
    const name = [...path.slice(0, data.nesting), data.name].join(' > ')
    const { error } = data.details
    if (data.skip !== undefined || data.todo !== undefined)
      results.push({ name, status: 'skipped' })
    else if (type === 'test:pass') results.push({ name, status: 'passed' })
    else results.push({ name, status: 'failed', message: String(error?.message) })
  }
  yield JSON.stringify(results)
}
