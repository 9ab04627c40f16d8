// Runs hidden/ with Vitest: hidden-vitest.mjs REPORT, from the workspace.
import { existsSync, mkdirSync, symlinkSync } from 'node:fs'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { dirname, join, relative } from 'node:path'
import { pathToFileURL } from 'node:url'
import { finish, job } from './results.cjs'
import { applyAgentsAdditions } from './vitest-additions.mjs'
import { addCanary, resultsOf } from './vitest-results.mjs'

const [report] = process.argv.splice(2)
const root = process.cwd()
const { folder, config, hasSetup } = job.vitest
// As in CI, a missing snapshot fails instead of being written. Vitest reads this as it loads.
process.env.CI = 'true'
const require = createRequire(join(folder, 'package.json'))
const { startVitest } = await import(pathToFileURL(require.resolve('vitest/node')).href)

/** Settings that choose the project's own tests, or how their results are shown. */
const UNUSED = `dir exclude includeSource projects workspace project testNamePattern
  changed related shard typecheck browser coverage outputFile ui api`.split(/\s+/)

const include = ['hidden/**/*.{test,spec}.?(c|m)[jt]s?(x)']

const ownVitest = {
  name: 'hidden-tests',
  enforce: 'pre',
  // Never a copy in the workspace.
  resolveId: (id) => (id === 'vitest' ? join(folder, 'dist/index.js') : undefined),
  config: {
    order: 'pre',
    handler(settings) {
      settings.test ??= {}
      for (const key of UNUSED) delete settings.test[key]
      Object.assign(settings.test, { root, include, reporters: [reporter] })
      // The time limit is on the whole run, so that a busy machine fails no single test.
      settings.test.testTimeout ??= 0
      settings.test.hookTimeout ??= 0
    },
  },
}

const reporter = {
  onInit({ projects }) {
    for (const project of projects) addCanary(project, applyAgentsAdditions(project, root))
  },
  onTestRunEnd(modules, errors) {
    for (const error of errors) console.error(error.message)
    const batches = modules
      .toSorted((a, b) => (a.moduleId < b.moduleId ? -1 : 1))
      .map(({ task }) =>
        resultsOf(task, { file: relative(root, task.filepath), hooksFailTests: true }),
      )
    finish(report, batches)
  },
}

/** Lets a configuration import Vitest and Vite in a workspace that has neither. */
function linkPackages() {
  mkdirSync('node_modules', { recursive: true })
  for (const name of ['vitest', 'vite'].filter((one) => !existsSync(`node_modules/${one}`))) {
    symlinkSync(dirname(require.resolve(`${name}/package.json`)), `node_modules/${name}`)
  }
}

function start(file) {
  const options = {
    root,
    config: file ? join(root, file) : false,
    watch: false,
    globals: true,
    fileParallelism: false,
    cache: false,
  }
  const unconfigured = file ? {} : { envDir: false, css: { postcss: {} } }
  const vite = { plugins: [ownVitest], cacheDir: join(tmpdir(), 'vite'), ...unconfigured }
  return startVitest('test', [], options, vite)
}

if (config || existsSync(new URL('agents', import.meta.url))) linkPackages()
await start(config).catch((error) => {
  if (!config || hasSetup || !/MODULE_NOT_FOUND/.test(error.code)) throw error
  console.error(`${config} does not apply, since the task has no setup to install what it imports.`)
  return start(undefined)
})
process.exit(0)
