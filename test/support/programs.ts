import { spawnSync } from 'node:child_process'

/** Whether a command runs and exits 0 here. */
export function works(program, ...args) {
  return spawnSync(program, args, { stdio: 'ignore' }).status === 0
}

const named = new Set()

/** Skips the test, naming what is absent. `.ci/run` installs everything, so there it fails. */
export function need(context, name, present) {
  if (present) return
  if (process.env.TEST_NO_SKIPS) throw new Error(`${name} is not installed`)
  // The default reporter doesn't show a skip's note.
  if (!named.has(name)) console.warn(`Skipping tests, because ${name} is not installed.`)
  named.add(name)
  context.skip(`${name} is not installed`)
}

export const hasPytest = works('python3', '-c', 'import pytest')

/** Asks for the slowest repeats too, which don't fit in CI's time. */
export const THOROUGH = Boolean(process.env.TEST_THOROUGH)
