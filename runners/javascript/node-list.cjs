// Preloaded into a project's node:test command, to note how it starts each file, and run none.
const { appendFileSync } = require('node:fs')
const { isMainThread } = require('node:worker_threads')

if (isMainThread && process.env.NODE_TEST_CONTEXT) {
  const { TRIAL_FILES, ...env } = process.env
  const [, path, ...args] = process.argv
  // Node 24 repeats NODE_OPTIONS among a child's arguments.
  const execArgv = process.execArgv.filter((flag) => flag !== `--require=${__filename}`)
  const start = { path, args, execArgv, cwd: process.cwd(), env }
  appendFileSync(TRIAL_FILES, `${JSON.stringify(start)}\n`)
  process.exit(0)
}
