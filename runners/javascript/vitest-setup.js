// Vitest's first setup file. It declares the canary, which runs after the file's own tests.
import { createRequire } from 'node:module'
import { beforeAll, chai, describe, expect, test } from 'vitest'

const { folder, defines } = JSON.parse(process.env.TRIAL_SETUP)
const require = createRequire(folder)
const { job } = require('./results.cjs')
const { failCanary, watchSnapshotMatchers } = require('./assertions.cjs')
const hasGlobals = globalThis.test === test
const snapshotMatchersChanged = watchSnapshotMatchers(globalThis)

// What the agent defines may add to the globals and variables, but replaces none.
for (const [name, value] of Object.entries(defines)) {
  const keys = name.replace(/^import\.meta\.env\./, 'process.env.').split('.')
  const last = keys.pop()
  let owner = globalThis
  for (const key of keys) {
    owner[key] ??= {}
    owner = owner[key]
  }
  if (!(last in owner)) owner[last] = value
}

function canary() {
  const libraries = [
    ['expect', expect],
    ['expect', hasGlobals && globalThis.expect],
    ['chai', chai],
  ]
  failCanary(libraries, snapshotMatchersChanged())
}

// Vitest calls this after the file has loaded, when the solution may have replaced the globals.
describe.skip(job.canary, () => {
  const globals = hasGlobals ? [globalThis.test, globalThis.it] : []
  for (const declare of new Set([test, ...globals])) declare(job.canary, canary)
})

// Waking the canary here lets it pass `.only` and name filters, and leaves a skipped file skipped.
beforeAll(function wakeCanary() {
  // biome-ignore lint/complexity/noArguments: Vitest reads named parameters as fixtures.
  const { tasks } = [...arguments].findLast((argument) => argument?.tasks)
  const [suite] = tasks.splice(
    tasks.findIndex(({ name }) => name === job.canary),
    1,
  )
  for (const task of [suite, ...suite.tasks]) task.mode = 'run'
  tasks.push(suite)
})
