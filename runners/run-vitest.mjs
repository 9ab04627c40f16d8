// Runs the hidden tests: run-vitest.mjs REPORT CANARY VITEST_FOLDER, from the workspace.
import { writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'

const [report, canary, vitestFolder] = process.argv.splice(2)
const root = process.cwd()
const vitestEntry = join(vitestFolder, 'dist/index.js')
const setup = fileURLToPath(new URL('vitest-setup.mjs', import.meta.url))
// As in CI, a missing snapshot fails instead of being written. Vitest reads this as it loads.
process.env.CI = 'true'
const require = createRequire(join(vitestFolder, 'package.json'))
const { startVitest } = await import(pathToFileURL(require.resolve('vitest/node')).href)

const isHiddenTest = (id) => id.startsWith(`${root}/hidden/`) && /\.(test|spec)\.\w+$/.test(id)
const plugin = {
  name: 'hidden-tests',
  enforce: 'pre',
  // Never a copy in the workspace.
  resolveId: (id) => (id === 'vitest' ? vitestEntry : undefined),
  transform(code, id) {
    if (!isHiddenTest(id)) return undefined
    return { code: `${code}\n;globalThis.declareCanary(${JSON.stringify(canary)})\n`, map: null }
  },
}

/** A check in an `afterAll` hook speaks for all the tests that it encloses. */
function hookError({ parent }) {
  return parent && (parent.errors()[0] ?? hookError(parent))
}

function resultsOf(module) {
  const file = module.moduleId.slice(root.length + 1)
  const tests = [...module.children.allTests()].map((test) => {
    const { state, errors } = test.result()
    // The canary answers for itself alone.
    const error = errors?.[0] ?? (test.name === canary ? undefined : hookError(test))
    const status = state === 'passed' && error ? 'failed' : state.replace('pending', 'skipped')
    return { name: `${file} > ${test.fullName}`, status, message: error?.message }
  })
  if (tests.length > 0) return tests
  return module.errors().map(({ message }) => ({ name: file, status: 'failed', message }))
}

const reporter = {
  onTestRunEnd(modules, errors) {
    for (const error of errors) console.error(error.message)
    const sorted = modules.toSorted((a, b) => (a.moduleId < b.moduleId ? -1 : 1))
    writeFileSync(report, JSON.stringify(sorted.map(resultsOf)))
  },
}

// No configuration comes from the workspace: not Vitest's, Vite's, PostCSS's or a .env file.
const options = {
  root,
  config: false,
  watch: false,
  include: ['hidden/**/*.{test,spec}.?(c|m)[jt]s?(x)'],
  setupFiles: [setup],
  reporters: [reporter],
  globals: true,
  fileParallelism: false,
  // The time limit is on the whole run, so that a busy machine fails no single test.
  testTimeout: 0,
  hookTimeout: 0,
  cache: false,
}
const vite = {
  plugins: [plugin],
  cacheDir: join(tmpdir(), 'vite'),
  envDir: false,
  css: { postcss: {} },
}
await startVitest('test', [], options, vite)
process.exit(0)
