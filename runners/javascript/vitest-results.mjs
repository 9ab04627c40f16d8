// Sets a project of Vitest 1 or later up for grading, and reads the results of its test files.
import { fileURLToPath } from 'node:url'
import { canaryResult, failure, job, messageOf } from './results.cjs'

const folder = fileURLToPath(new URL('.', import.meta.url))
const STATUS = { pass: 'passed', fail: 'failed' }

/** Vitest 3 renamed `server`. */
export const viteOf = (project) => project.vite ?? project.server

export function addCanary(project, defines = {}) {
  const { config } = project
  config.setupFiles = [`${folder}vitest-setup.js`, ...config.setupFiles]
  config.env = { ...config.env, TRIAL_SETUP: JSON.stringify({ folder, defines }) }
  config.sequence.setupFiles = 'list'
  config.snapshotOptions.updateSnapshot = 'none'
  config.includeTaskLocation = true
  config.bail = 0
  viteOf(project).config.server.fs.allow.push(folder)
}

const errorOf = (task) => task.result?.errors?.[0]

/**
 * The results of one file, whose names start with `title`. With `hooksFailTests`, a failed hook
 * fails the tests that it encloses. Otherwise it is a result of its own.
 */
export function resultsOf(module, { file, title = file, inSolution, hooksFailTests }) {
  function visit(task, name, hookError) {
    const status = STATUS[task.result?.state] ?? 'skipped'
    if (task.name === job.canary) {
      const messagesOf = ({ result }) => result?.errors?.map(messageOf)
      return task.tasks.map((one) =>
        canaryResult(STATUS[one.result?.state] ?? 'skipped', messagesOf(one)),
      )
    }
    const error = errorOf(task)
    if (task.tasks) {
      const inner = task.tasks.flatMap((one) =>
        visit(one, `${name} > ${one.name}`, error ?? hookError),
      )
      const apart = error && status === 'failed' && (!hooksFailTests || inner.length === 0)
      return apart ? [...inner, failure(name, error, file)] : inner
    }
    const { line, column } = task.location ?? {}
    const group = line === undefined ? undefined : `${title}:${line}:${column}`
    const blamed = error ?? (hooksFailTests ? hookError : undefined)
    const message = blamed && messageOf(blamed)
    const failsByHook = status === 'passed' && !error && blamed
    return [{ name, status: failsByHook ? 'failed' : status, message, file, group, inSolution }]
  }
  const results = visit(module, title)
  // No code of the solution's runs in a type test, or in a file whose tests are all skipped.
  const ranNothing = module.meta?.typecheck || results.every(({ status }) => status === 'skipped')
  return ranNothing ? [...results, canaryResult('failed')] : results
}

/** What Vitest caught outside any test, as one result. */
export function unhandledErrors(vitest, errors) {
  if (errors.length === 0 || vitest.config.dangerouslyIgnoreUnhandledErrors) return []
  return [[failure('unhandled errors', errors.map(messageOf).join('\n'))]]
}
