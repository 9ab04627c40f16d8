// Preloaded into a project's node:test command, to note how it starts each file, and run none.
const { appendFileSync } = require('node:fs')
const { isMainThread } = require('node:worker_threads')

if (isMainThread && process.env.NODE_TEST_CONTEXT) {
  const { TRIAL_FILES, ...env } = process.env
  const [, path, ...args] = process.argv
  const start = { path, args, execArgv: process.execArgv, cwd: process.cwd(), env }
  appendFileSync(TRIAL_FILES, `${JSON.stringify(start)}\n`)
  process.exit(0)
}
